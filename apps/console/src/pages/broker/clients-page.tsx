import { Plug } from 'lucide-react';
import type { ClientView } from '#core/api';
import { hub } from '../../api/client';
import { useLive } from '../../api/queries';
import { useCan } from '../../api/session';
import { page } from '../../paths';
import { DeleteButton, IN_A_ROW } from '../../ui/actions';
import { DataTable } from '../../ui/data-table';
import { Filters } from '../../ui/filters-field';
import { time } from '../../ui/format';
import { Page, Panel, Status, To } from '../../ui/page';
import { Empty, Loaded } from '../../ui/states';

const Forget = ({ client: { policy, clientId } }: { client: ClientView }) => (
  <DeleteButton
    label="Forget"
    what={`the session of ${clientId}`}
    look={IN_A_ROW}
    remove={() => hub.call('DELETE /api/mqtt/clients', { query: { policy, clientId } })}
  >
    Its connection ends. It loses its subscriptions, and the messages that wait for it.
  </DeleteButton>
);

export default function ClientsPage() {
  const clients = useLive('GET /api/mqtt/clients', { query: { limit: 500 } });
  const faults = useLive('GET /api/mqtt/faults');
  const canManage = useCan('Manage');
  return (
    <Page title="Clients" about="The MQTT clients that sign in under policies, and the sessions that wait for them.">
      <Panel>
        <Loaded from={clients}>
          {(rows) => (
            <DataTable
              label="Clients"
              rows={rows}
              keyOf={({ policy, clientId }) => `${policy}/${clientId}`}
              empty={
                <Empty icon={Plug} title="No client is connected">
                  Node-RED, Home Assistant and the like sign in with the name and key of a{' '}
                  <To to={page`/policies`}>policy</To> that has topics.
                </Empty>
              }
              columns={[
                { title: 'Client', cell: ({ clientId }) => <b>{clientId}</b> },
                { title: 'Policy', cell: ({ policy }) => policy },
                {
                  title: 'State',
                  cell: ({ connected }) => (
                    <Status tone={connected ? 'good' : 'idle'}>{connected ? 'Connected' : 'Away'}</Status>
                  ),
                },
                { title: 'Since', cell: ({ since }) => time(since) },
                {
                  title: 'Subscriptions',
                  kind: 'wide',
                  cell: ({ subscriptions }) => <Filters of={Object.keys(subscriptions)} />,
                },
                { title: 'Actions', kind: 'actions', cell: (client) => canManage && <Forget client={client} /> },
              ]}
            />
          )}
        </Loaded>
      </Panel>
      <Panel title="Troubles" about="What clients were refused or have missed. Most clients cannot show it themselves.">
        <Loaded from={faults}>
          {(rows) => (
            <DataTable
              label="Troubles"
              rows={rows.slice(0, 100)}
              keyOf={(_, index) => index}
              empty={<Empty title="Nothing has been refused" />}
              columns={[
                { title: 'Time', cell: ({ at }) => time(at) },
                { title: 'Client', cell: ({ clientId }) => clientId || '–' },
                { title: 'Policy', cell: ({ policy }) => policy },
                { title: 'Cause', kind: 'prose', cell: ({ reason }) => reason },
              ]}
            />
          )}
        </Loaded>
      </Panel>
    </Page>
  );
}
