import { Users } from 'lucide-react';
import { nameOf } from '../../api/hub';
import { page } from '../../paths';
import { DataTable } from '../../ui/data-table';
import { capital, count, rate } from '../../ui/format';
import { To } from '../../ui/page';
import { Empty } from '../../ui/states';
import { ConsumerState } from '../../ui/trouble';
import type { LiveOverview } from '../overview/live-overview';

export function ConsumerTable({ overview, stream }: { overview: LiveOverview; stream?: string }) {
  const { consumers, streams, rateOf } = overview;
  const shown = (name: string) => nameOf(streams.find((known) => known.name === name) ?? { name });
  return (
    <DataTable
      label="Consumer groups"
      rows={consumers.filter(({ reads }) => !stream || reads.includes(stream))}
      keyOf={({ consumerGroup }) => consumerGroup}
      empty={
        <Empty icon={Users} title="No consumer groups yet">
          Each processor, job, route and data set gets one. A program of your own needs one too.
        </Empty>
      }
      columns={[
        { title: 'Group', cell: ({ consumerGroup }) => <To to={page`/groups/${consumerGroup}`}>{consumerGroup}</To> },
        { title: 'Kind', cell: ({ kind }) => capital(kind) },
        { title: 'Reads', cell: ({ reads }) => reads.map(shown).join(', ') },
        { title: 'State', cell: (consumer) => <ConsumerState consumer={consumer} /> },
        { title: 'Events/s', kind: 'number', cell: ({ consumerGroup }) => rate(rateOf('group', consumerGroup)) },
        { title: 'Lag', kind: 'number', cell: ({ lag }) => count(lag) },
        { title: 'Dead letters', kind: 'number', cell: ({ deadLetters }) => count(deadLetters) },
      ]}
    />
  );
}
