import type { Command } from 'commander';
import type { GroupView, ProcessorView } from '#core/api';
import { route } from '../api-paths.js';
import { hubFor, noun, query, verb, type CommonOptions } from '../define.js';
import { deleting, withLossOption } from '../losses.js';
import { pairs } from '../option-values.js';
import { fields, say, show, table } from '../output.js';
import { describeGroup, stateOf } from './group.js';

interface ProcessorOptions extends CommonOptions {
  readonly module?: string;
  readonly set?: Record<string, unknown>;
  readonly unset?: string[];
  readonly stream?: string;
  readonly group?: string;
  readonly start?: string;
  readonly commandsFromHistory?: boolean;
}

const SET_HELP = 'a setting; the value is read as JSON if it can be, and else as text';
const jsonOrText = pairs((text): unknown => {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
});

export function addProcessorCommands(program: Command): void {
  const processor = noun(
    program,
    'processor',
    'Run code on the events of a stream',
    'processor create fans --module average',
  );
  const change = (name: string, body: object, options: CommonOptions) =>
    hubFor(options).call<ProcessorView>('PATCH', route`/api/processors/${name}`, { body });

  query(
    processor,
    'create <name>',
    'Create a processor and its consumer group',
    'processor create fans --module average --set above=26',
  )
    .option('--module <module>', 'logging, average, or a file in the processors folder (default: the name)')
    .option('--set <name=value>', SET_HELP, jsonOrText)
    .option('--stream <name>', 'the stream to read (default: telemetry)')
    .option('--group <name>', 'the name of its consumer group (default: the name)')
    .option('--start <point>', 'earliest, latest or a time (default: latest for average, else earliest)')
    .option('--commands-from-history', 'also send the commands that earlier events cause')
    .action(async (name: string, options: ProcessorOptions) => {
      const { module = name, set: settings, stream, group: consumerGroup, start, commandsFromHistory } = options;
      const body = { name, module, settings, stream, consumerGroup, start, commandsFromHistory };
      const created = await hubFor(options).call<ProcessorView>('POST', '/api/processors', { body });
      show(
        options,
        created,
        () => `Created processor ${name}. See how it does with \`tidegate processor show ${name}\`.`,
      );
    });

  query(processor, 'list', 'List the processors', 'processor list').action(async (options: CommonOptions) => {
    const hub = hubFor(options);
    const found = await hub.get<ProcessorView[]>('/api/processors');
    const states = new Map(
      (await hub.get<GroupView[]>('/api/consumer-groups')).map((group) => [group.name, stateOf(group)]),
    );
    show(options, found, (processors) =>
      table(processors, 'No processors. Add one with `tidegate processor create`.', {
        processor: ({ name }) => name,
        module: ({ module }) => module,
        stream: ({ stream }) => stream,
        group: ({ consumerGroup }) => consumerGroup,
        state: ({ consumerGroup }) => states.get(consumerGroup),
      }),
    );
  });

  query(processor, 'show <name>', 'Show a processor, and how its group is doing', 'processor show average').action(
    async (name: string, options: CommonOptions) => {
      const hub = hubFor(options);
      const found = await hub.get<ProcessorView>(route`/api/processors/${name}`);
      const group = await hub.get<GroupView>(route`/api/consumer-groups/${found.consumerGroup}`);
      show(options, { ...found, group }, () =>
        describeGroup(group, { Processor: name, Module: found.module, Settings: found.settings }),
      );
    },
  );

  query(
    processor,
    'update <name>',
    'Change a processor, or load its file again. Its state stays',
    'processor update average --set below=22',
  )
    .option('--module <module>', 'another module')
    .option('--set <name=value>', SET_HELP, jsonOrText)
    .option('--unset <name...>', 'remove settings')
    .action(async (name: string, options: ProcessorOptions) => {
      const { module, set, unset = [] } = options;
      const { settings: old } = await hubFor(options).get<ProcessorView>(route`/api/processors/${name}`);
      const settings = Object.fromEntries(
        Object.entries({ ...old, ...set }).filter(([setting]) => !unset.includes(setting)),
      );
      show(options, await change(name, { module, settings }, options), (now) =>
        fields({ Processor: name, Module: now.module, Settings: now.settings }),
      );
    });

  for (const [name, description] of [
    ['pause', 'Stop a processor. Its events wait'],
    ['resume', 'Go on from where it was paused'],
  ] as const) {
    verb(processor, `${name} <name>`, description, `processor ${name} average`).action(
      async (target: string, options: CommonOptions) => {
        await change(target, { paused: name === 'pause' }, options);
        say(`${target} is ${name}d.`);
      },
    );
  }

  withLossOption(
    verb(
      processor,
      'delete <name>',
      'Delete a processor with its group, state and dead letters',
      'processor delete logging',
    ),
  ).action(deleting('processor', (name) => route`/api/processors/${name}`));
}
