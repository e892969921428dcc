import { Option, type Command } from 'commander';
import type { GroupView } from '#core/api';
import { plural } from '#core/base';
import { route } from '../api-paths.js';
import { hubFor, noun, query, verb, type CommonOptions } from '../define.js';
import { deleting, withLossOption } from '../losses.js';
import { fields, show, table } from '../output.js';

export const stateOf = ({ paused, partitions, problem }: GroupView) =>
  paused ? 'paused' : problem ? 'waiting' : partitions.every(({ owner }) => owner) ? 'running' : 'unowned';

export function describeGroup(group: GroupView, heading: Record<string, unknown> = {}): string {
  const { name, stream, partitions, idleWorkers, deadLetters, withheldCommands, gaps } = group;
  const tally = ({ count, latestReason }: GroupView['refusedPatches']) =>
    count === 0 ? 0 : `${count}. The latest: ${latestReason}`;
  const idle = `${plural(idleWorkers.length, 'worker')} idle for want of partitions: ${idleWorkers.join(', ')}`;
  return [
    fields({
      ...heading,
      Group: name,
      Stream: stream,
      State: stateOf(group),
      ...(group.problem && { Problem: group.problem }),
      'Dead letters': deadLetters,
      ...(group.expiredDeadLetters > 0 && { 'Expired dead letters': group.expiredDeadLetters }),
      'Commands withheld as history': withheldCommands,
      'Undeliverable commands': tally(group.undeliverableCommands),
      ...(group.withheldPatches > 0 && { 'Twin patches withheld as history': group.withheldPatches }),
      ...(group.refusedPatches.count > 0 && { 'Refused twin patches': tally(group.refusedPatches) }),
    }),
    table(partitions, '', {
      partition: ({ stream, partition }) => (stream ? `${stream}/${partition}` : partition),
      owner: ({ owner }) => owner,
      checkpoint: ({ checkpoint }) => checkpoint,
      lag: ({ lag }) => lag,
      problem: ({ problem }) => problem,
    }),
    idleWorkers.length > 0 && idle,
    table(gaps, '', {
      'gap in partition': ({ partition }) => partition,
      at: ({ offset }) => offset,
      'resumed at': ({ resumedAt }) => resumedAt,
    }),
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function addGroupCommands(program: Command): void {
  const group = noun(program, 'group', 'Look at consumer groups and move them', 'group show average');

  query(group, 'create <name>', 'Create a group for readers outside the hub', 'group create archive')
    .option('--stream <name>', 'the stream to read (default: telemetry)')
    .action(async (name: string, options: CommonOptions & { stream?: string }) => {
      const created = await hubFor(options).call('POST', '/api/consumer-groups', {
        body: { name, stream: options.stream },
      });
      show(options, created, () => `Created group ${name}.`);
    });

  query(group, 'list', 'List the groups', 'group list').action(async (options: CommonOptions) =>
    show(options, await hubFor(options).get<GroupView[]>('/api/consumer-groups'), (groups) =>
      table(groups, 'No consumer groups. Each processor brings its own.', {
        group: ({ name }) => name,
        stream: ({ stream }) => stream,
        kind: ({ kind }) => kind,
        state: stateOf,
        lag: ({ lag }) => lag,
        'dead letters': ({ deadLetters }) => deadLetters,
      }),
    ),
  );

  query(group, 'show <name>', 'Show owners, lag, problems and idle workers', 'group show average').action(
    async (name: string, options: CommonOptions) =>
      show(options, await hubFor(options).get<GroupView>(route`/api/consumer-groups/${name}`), describeGroup),
  );

  query(
    group,
    'move <name> <to>',
    'Move a group to earliest, latest or a time',
    'group move logging 2030-01-31T08:00:00Z',
  )
    .addOption(
      new Option('--state <choice>', 'what becomes of its state; needed to move back a group that has any').choices([
        'keep',
        'reset',
      ]),
    )
    .option('--commands-from-history', 'also send the commands that earlier events cause')
    .action(
      async (name: string, to: string, options: CommonOptions & { state?: string; commandsFromHistory?: boolean }) => {
        const body = { to, state: options.state, commandsFromHistory: options.commandsFromHistory };
        const moved = await hubFor(options).call<GroupView>('POST', route`/api/consumer-groups/${name}/move`, { body });
        show(options, moved, () => `Moved ${name} to ${to}. It has ${plural(moved.lag ?? 0, 'event')} to read.`);
      },
    );

  withLossOption(
    verb(group, 'delete <name>', 'Delete a group that was made for readers outside the hub', 'group delete archive'),
  ).action(deleting('group', (name) => route`/api/consumer-groups/${name}`));
}
