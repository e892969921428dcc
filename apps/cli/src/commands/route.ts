import { ROUTE, type TrialResult } from '#core/api';
import type { JsonObject } from '#core/base';
import { HUB_EVENTS, MQTT_MESSAGES, TELEMETRY } from '#core/events';
import type { CliCommand, Run } from '../cli-command.js';
import { describeStarted, KindCommand } from '../kind-command.js';
import { jsonValue, pairs } from '../option-values.js';
import { fields } from '../output.js';

const VERDICTS: Record<TrialResult['result'], string> = {
  true: 'It matches.',
  false: 'No match: the condition is false.',
  undefined:
    'No match: the condition is undefined. A value is missing or has another type. Properties are text, so compare one with a number through AS_NUMBER.',
};

export function addRouteCommands(program: CliCommand): void {
  const about = 'Copy the messages that meet a condition to another stream';
  const example = `hot --target alerts --condition '$body.Data > 30'`;
  const route = new KindCommand(program, ROUTE, about, `create ${example}`);

  route
    .create('create <name>', 'Create a route', example, { describe: ({ name }) => describeStarted('route', name) })
    .requiredOption('--target <name>', 'the stream or definition that gets the copies')
    .option('--condition <text>', "in IoT Hub's language (default: true)")
    .choice('--source <stream>', 'what it reads (default: telemetry)', [TELEMETRY, HUB_EVENTS, MQTT_MESSAGES])
    .option('--start <point>', 'earliest, latest or a time (default: latest)');

  route.list('List the routes', 'No routes. Add one with `tidegate route create`.', {
    route: 'name',
    source: 'source',
    target: 'target',
    matched: 'matched',
    lag: ({ lag, problem }) => (problem ? `${lag ?? '-'}, waiting` : lag),
    condition: 'condition',
  });

  route.show('Show a route, with its counts and lag', 'hot', (found) =>
    fields({
      Route: found.name,
      Source: found.source,
      Condition: found.condition,
      Target: found.target,
      Matched: found.matched,
      Unmatched: found.unmatched,
      Lag: found.lag,
      Group: found.consumerGroup,
      ...(found.problem && { Waiting: found.problem }),
      ...(found.warnings.length > 0 && { Warning: found.warnings.join(' ') }),
    }),
  );

  const tests = 'Try a condition on a sample message. Exits with 0 only on a match';
  route
    .query('test <condition>', tests, `'$body.Data > 30' --body '{"Data":31}'`)
    .option('--body <text>', 'the body')
    .option('--property <name=value>', 'an application property', pairs(String))
    .option('--system <name=value>', 'a system property, such as content-type=application/json', pairs(String))
    .option('--device <id>', 'the sender, whose twin is $twin')
    .option('--twin <json>', 'a twin to use instead', jsonValue)
    .run(async ({ hub, show, options }: Run<JsonObject>, condition: string) => {
      const { body, property: properties, system: systemProperties, device: deviceId, twin } = options;
      const trial = { condition, message: { deviceId, body, properties, systemProperties }, twin };
      const answer = await hub.call('POST /api/routes/test', { body: trial });
      show(answer, VERDICTS[answer.result]);
      if (!answer.matches) process.exitCode = 1;
    });

  route.delete('Delete a route. Its copies stay', 'hot');
}
