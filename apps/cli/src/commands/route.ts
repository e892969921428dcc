import { Option, type Command } from 'commander';
import type { RouteView, TrialResult } from '#core/api';
import { route } from '../api-paths.js';
import { hubFor, noun, query, verb, type CommonOptions } from '../define.js';
import { deleting, withLossOption } from '../losses.js';
import { jsonValue, pairs } from '../option-values.js';
import { fields, show, table } from '../output.js';

interface CreateOptions extends CommonOptions {
  readonly target: string;
  readonly source?: string;
  readonly condition?: string;
  readonly start?: string;
}

interface TestOptions extends CommonOptions {
  readonly body?: string;
  readonly property?: Record<string, string>;
  readonly system?: Record<string, string>;
  readonly device?: string;
  readonly twin?: unknown;
}

const VERDICTS: Record<TrialResult['result'], string> = {
  true: 'It matches.',
  false: 'No match: the condition is false.',
  undefined:
    'No match: the condition is undefined. A value is missing or has another type. Properties are text, so compare one with a number through AS_NUMBER.',
};

export function addRouteCommands(program: Command): void {
  const example = `route create hot --target alerts --condition '$body.Data > 30'`;
  const routes = noun(program, 'route', 'Copy the messages that meet a condition to another stream', example);

  query(routes, 'create <name>', 'Create a route', example)
    .requiredOption('--target <name>', 'the stream or definition that gets the copies')
    .option('--condition <text>', "in IoT Hub's language (default: true)")
    .addOption(
      new Option('--source <stream>', 'what it reads (default: telemetry)').choices(['telemetry', 'hub-events']),
    )
    .option('--start <point>', 'earliest, latest or a time (default: latest)')
    .action(async (name: string, options: CreateOptions) => {
      const { source, condition, target, start } = options;
      const body = { name, source, condition, target, start };
      const created = await hubFor(options).call<RouteView>('POST', '/api/routes', { body });
      show(options, created, () => `Created route ${name}. See how it does with \`tidegate route show ${name}\`.`);
    });

  query(routes, 'list', 'List the routes', 'route list').action(async (options: CommonOptions) =>
    show(options, await hubFor(options).get<RouteView[]>('/api/routes'), (found) =>
      table(found, 'No routes. Add one with `tidegate route create`.', {
        route: ({ name }) => name,
        source: ({ source }) => source,
        target: ({ target }) => target,
        matched: ({ matched }) => matched,
        lag: ({ lag, problem }) => (problem ? `${lag ?? '-'}, waiting` : lag),
        condition: ({ condition }) => condition,
      }),
    ),
  );

  query(routes, 'show <name>', 'Show a route, with its counts and lag', 'route show hot').action(
    async (name: string, options: CommonOptions) =>
      show(options, await hubFor(options).get<RouteView>(route`/api/routes/${name}`), (found) =>
        fields({
          Route: name,
          Source: found.source,
          Condition: found.condition,
          Target: found.target,
          Matched: found.matched,
          Unmatched: found.unmatched,
          Lag: found.lag,
          Group: found.consumerGroup,
          ...(found.problem && { Waiting: found.problem }),
        }),
      ),
  );

  query(
    routes,
    'test <condition>',
    'Try a condition on a sample message. Exits with 0 only on a match',
    `route test '$body.Data > 30' --body '{"Data":31}'`,
  )
    .option('--body <text>', 'the body')
    .option('--property <name=value>', 'an application property', pairs(String))
    .option('--system <name=value>', 'a system property, such as content-type=application/json', pairs(String))
    .option('--device <id>', 'the sender, whose twin is $twin')
    .option('--twin <json>', 'a twin to use instead', jsonValue)
    .action(async (condition: string, options: TestOptions) => {
      const { body, property: properties, system: systemProperties, device: deviceId, twin } = options;
      const trial = { condition, message: { deviceId, body, properties, systemProperties }, twin };
      const answer = await hubFor(options).call<TrialResult>('POST', '/api/routes/test', { body: trial });
      show(options, answer, ({ result }) => VERDICTS[result]);
      if (!answer.matches) process.exitCode = 1;
    });

  withLossOption(verb(routes, 'delete <name>', 'Delete a route. Its copies stay', 'route delete hot')).action(
    deleting('route', (name) => route`/api/routes/${name}`),
  );
}
