import { Checkbox, NativeSelect } from '@mantine/core';
import type { GroupView, Wire } from '#core/api';
import { hub } from '../../api/client';
import { useLive } from '../../api/queries';
import { useCan } from '../../api/session';
import { page } from '../../paths';
import { DialogButton } from '../../ui/actions';
import { DataTable } from '../../ui/data-table';
import type { Fields } from '../../ui/fields';
import { count } from '../../ui/format';
import { Facts, Note, Panel, Status, To } from '../../ui/page';
import { StartField, startOf } from '../../ui/start-field';
import { Loaded, Warning } from '../../ui/states';

const STATES = [
  { value: 'reset', label: 'Start with no state' },
  { value: 'keep', label: 'Keep it, and count events again' },
];

/** Shows who holds which partition, and how far each has got. */
export function GroupPanel({ name }: { name: string }) {
  const group = useLive('GET /api/consumer-groups/:name', { name });
  const canManage = useCan('Manage');
  const move = async (fields: Fields) => {
    const body = { to: startOf(fields), state: fields.text('state'), commandsFromHistory: fields.has('commands') };
    await hub.call('POST /api/consumer-groups/:name/move', { name, body });
    return `Moved ${name}.`;
  };
  const actions = canManage && group.data && group.data.kind !== 'job' && (
    <DialogButton label="Move" title={`Move ${name}?`} act={move}>
      <Note>It reads events again, or passes over those that it has not read.</Note>
      <StartField label="Move to" />
      <NativeSelect name="state" label="Its state" data={STATES} />
      <Checkbox name="commands" label="Send the commands that earlier events cause" />
    </DialogButton>
  );
  return (
    <Panel title="Partitions" about="Workers share them evenly, and take over from one that goes." actions={actions}>
      <Loaded from={group}>{(group) => <Partitions group={group} />}</Loaded>
    </Panel>
  );
}

function Partitions({ group }: { group: Wire<GroupView> }) {
  const { name, partitions, idleWorkers, deadLetters, withheldCommands, gaps } = group;
  const workers = new Set([...partitions.flatMap(({ owner }) => owner ?? []), ...idleWorkers]);
  return (
    <>
      {group.refusedPatches.count > 0 && (
        <Warning>
          Twins refused {count(group.refusedPatches.count)} of its patches. {group.refusedPatches.latestReason}
        </Warning>
      )}
      {gaps.length > 0 && <Warning>Events were gone from the stream before this group had read them.</Warning>}
      <Facts
        of={{
          Workers: `${workers.size}${idleWorkers.length > 0 ? `, ${idleWorkers.length} idle` : ''}`,
          Lag: count(group.lag),
          'Dead letters': deadLetters > 0 ? <To to={page`/dead-letters?group=${name}`}>{count(deadLetters)}</To> : 0,
          ...(group.expiredDeadLetters > 0 && { 'Expired dead letters': count(group.expiredDeadLetters) }),
          'Withheld commands': count(withheldCommands),
        }}
      />
      <DataTable
        label="Partitions"
        staysGrid
        rows={partitions}
        keyOf={({ stream, partition }) => `${stream}/${partition}`}
        columns={[
          { title: 'Partition', cell: ({ stream = '', partition }) => `${stream} ${partition}` },
          {
            title: 'Owner',
            cell: ({ owner, problem }) => (
              <Status tone={problem ? 'bad' : owner ? 'good' : 'idle'}>{owner ?? 'Nobody'}</Status>
            ),
          },
          { title: 'Checkpoint', kind: 'number', cell: ({ checkpoint }) => count(checkpoint) },
          { title: 'Lag', kind: 'number', cell: ({ lag }) => count(lag) },
        ]}
      />
    </>
  );
}
