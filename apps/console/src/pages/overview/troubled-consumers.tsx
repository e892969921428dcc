import type { Consumer } from '#core/api';
import { consumerPage } from '../../paths';
import { DataTable } from '../../ui/data-table';
import { brief, capital, count } from '../../ui/format';
import { Panel, Status, To } from '../../ui/page';
import { statusOf, troublesOf } from '../../ui/trouble';
import { CONSUMERS_DRAWN } from './flow';

export default function TroubledConsumers({ troubled }: { troubled: readonly Consumer[] }) {
  return (
    <Panel
      title="Needs attention"
      about={
        troubled.length > CONSUMERS_DRAWN &&
        `The first ${CONSUMERS_DRAWN} of ${count(troubled.length)}. Consumer groups lists them all.`
      }
    >
      <DataTable
        label="Troubled consumers"
        rows={troubled.slice(0, CONSUMERS_DRAWN)}
        keyOf={({ consumerGroup }) => consumerGroup}
        columns={[
          { title: 'Name', cell: ({ kind, name }) => <To to={consumerPage(kind, name)}>{name}</To> },
          { title: 'Kind', cell: ({ kind }) => capital(kind) },
          {
            title: 'State',
            cell: (consumer) => <Status tone={statusOf(consumer)[0]}>{statusOf(consumer)[1]}</Status>,
          },
          { title: 'Cause', kind: 'prose', cell: (consumer) => brief(troublesOf(consumer).join(' ')) },
        ]}
      />
    </Panel>
  );
}
