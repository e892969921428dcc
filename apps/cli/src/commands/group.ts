import { GROUP, type GroupView } from '#core/api';
import { plural } from '#core/base';
import type { CliCommand, Run } from '../cli-command.js';
import { KindCommand } from '../kind-command.js';
import { fields, paragraphs, table } from '../output.js';

export const stateOf = ({ paused, partitions, problem }: GroupView): string =>
  paused ? 'paused' : problem ? 'waiting' : partitions.every(({ owner }) => owner) ? 'running' : 'unowned';

export const tally = ({ count, latestReason }: GroupView['refusedPatches']): string =>
  count === 0 ? '0' : `${count}. The latest: ${latestReason}`;

export function describeGroup(group: GroupView, heading: Record<string, unknown> = {}): string {
  const { idleWorkers } = group;
  return paragraphs(
    fields({
      ...heading,
      Group: group.name,
      Stream: group.stream,
      State: stateOf(group),
      ...(group.problem && { Problem: group.problem }),
      ...(group.warnings.length > 0 && { Warning: group.warnings.join(' ') }),
      'Dead letters': group.deadLetters,
      ...(group.expiredDeadLetters > 0 && { 'Expired dead letters': group.expiredDeadLetters }),
      'Commands withheld as history': group.withheldCommands,
      'Undeliverable commands': tally(group.undeliverableCommands),
      ...(group.withheldPublishes > 0 && { 'Publishes withheld as history': group.withheldPublishes }),
      ...(group.withheldPatches > 0 && { 'Twin patches withheld as history': group.withheldPatches }),
      ...(group.refusedPatches.count > 0 && { 'Refused twin patches': tally(group.refusedPatches) }),
    }),
    table(group.partitions, '', {
      partition: ({ stream, partition }) => (stream ? `${stream}/${partition}` : partition),
      owner: 'owner',
      checkpoint: 'checkpoint',
      lag: 'lag',
      problem: 'problem',
    }),
    idleWorkers.length > 0 &&
      `${plural(idleWorkers.length, 'worker')} idle for want of partitions: ${idleWorkers.join(', ')}`,
    table(group.gaps, '', { 'gap in partition': 'partition', at: 'offset', 'resumed at': 'resumedAt' }),
  );
}

export function addGroupCommands(program: CliCommand): void {
  const group = new KindCommand(program, GROUP, 'Look at consumer groups and move them', 'show average');

  group
    .create('create <name>', 'Create a group for readers outside the hub', 'archive')
    .option('--stream <name>', 'the stream to read (default: telemetry)');
  group.list('List the groups', 'No consumer groups. Each processor brings its own.', {
    group: 'name',
    stream: 'stream',
    kind: 'kind',
    state: stateOf,
    lag: 'lag',
    'dead letters': 'deadLetters',
  });
  group.show('Show owners, lag, problems and idle workers', 'average', (view) => describeGroup(view));

  group
    .query('move <name> <to>', 'Move a group to earliest, latest or a time', 'logging 2030-01-31T08:00:00Z')
    .choice('--state <choice>', 'what becomes of its state; needed to move back a group that has any', [
      'keep',
      'reset',
    ])
    .option('--commands-from-history', 'also send the commands that earlier events cause')
    .run(async ({ hub, show, options }: Run, name: string, to: string) => {
      const moved = await hub.call('POST /api/consumer-groups/:name/move', { name, body: { to, ...options } });
      show(moved, `Moved ${name} to ${to}. It has ${plural(moved.lag ?? 0, 'event')} to read.`);
    });

  group.delete('Delete a group that was made for readers outside the hub', 'archive');
}
