import { PROCESSOR, type ProcessorView } from '#core/api';
import type { CliCommand, OptionSet, Run } from '../cli-command.js';
import { describeStarted, KindCommand } from '../kind-command.js';
import { pairs } from '../option-values.js';
import { fields, table } from '../output.js';
import { describeGroup, stateOf } from './group.js';

interface ProcessorOptions {
  readonly module?: string;
  readonly set?: Record<string, unknown>;
  readonly unset?: string[];
  readonly group?: string;
}

function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

const setOption: OptionSet = (command) =>
  command.option(
    '--set <name=value>',
    'a setting; the value is read as JSON if it can be, and else as text',
    pairs(jsonOrText),
  );

const headingOf = ({ name, module, settings }: ProcessorView) => ({
  Processor: name,
  Module: module,
  Settings: settings,
});

export function addProcessorCommands(program: CliCommand): void {
  const example = 'fans --module average';
  const processor = new KindCommand(program, PROCESSOR, 'Run code on the events of a stream', `create ${example}`);

  processor
    .create('create <name>', 'Create a processor and its consumer group', `${example} --set above=26`, {
      bodyOf({ options: { set, group, ...rest } }: Run<ProcessorOptions>, name) {
        return { module: name, settings: set, consumerGroup: group, ...rest };
      },
      describe: ({ name }) => describeStarted('processor', name),
    })
    .option('--module <module>', 'logging, average, or a file in the processors folder (default: the name)')
    .with(setOption)
    .option('--stream <name>', 'the stream to read (default: telemetry)')
    .option('--group <name>', 'the name of its consumer group (default: the name)')
    .option('--start <point>', 'earliest, latest or a time (default: latest for average, else earliest)')
    .option('--commands-from-history', 'also send the commands that earlier events cause');

  processor.query('list', 'List the processors').run(async ({ hub, show }: Run) => {
    const processors = await hub.call('GET /api/processors');
    const states = new Map((await hub.call('GET /api/consumer-groups')).map((group) => [group.name, stateOf(group)]));
    const list = table(processors, 'No processors. Add one with `tidegate processor create`.', {
      processor: 'name',
      module: 'module',
      stream: 'stream',
      group: 'consumerGroup',
      state: ({ consumerGroup }) => states.get(consumerGroup),
    });
    show(processors, list);
  });

  processor
    .query('show <name>', 'Show a processor, and how its group is doing', 'average')
    .run(async ({ hub, show }: Run, name: string) => {
      const found = await hub.call('GET /api/processors/:name', { name });
      const group = await hub.call('GET /api/consumer-groups/:name', { name: found.consumerGroup });
      show({ ...found, group }, describeGroup(group, headingOf(found)));
    });

  processor
    .query('update <name>', 'Change a processor, or load its file again. Its state stays', 'average --set below=22')
    .option('--module <module>', 'another module')
    .with(setOption)
    .option('--unset <name...>', 'remove settings')
    .run(async ({ hub, show, options: { module, set, unset = [] } }: Run<ProcessorOptions>, name: string) => {
      const { settings: old } = await hub.call('GET /api/processors/:name', { name });
      const settings = Object.fromEntries(Object.entries({ ...old, ...set }).filter(([key]) => !unset.includes(key)));
      const changed = await hub.call('PATCH /api/processors/:name', { name, body: { module, settings } });
      show(changed, fields(headingOf(changed)));
    });

  const switches = { pause: 'Stop a processor. Its events wait', resume: 'Go on from where it was paused' };
  for (const [verb, description] of Object.entries(switches)) {
    processor.verb(`${verb} <name>`, description, 'average').run(async ({ hub }: Run, name: string) => {
      await hub.call('PATCH /api/processors/:name', { name, body: { paused: verb === 'pause' } });
      return `${name} is ${verb}d.`;
    });
  }

  processor.delete('Delete a processor with its group, state and dead letters', 'logging');
}
