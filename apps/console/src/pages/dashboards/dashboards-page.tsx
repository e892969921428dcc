import { LayoutDashboard } from 'lucide-react';
import { useNavigate } from 'react-router';
import { hub } from '../../api/client';
import { useGet } from '../../api/queries';
import { page } from '../../paths';
import { CreateButton, DeleteButton, IN_A_ROW } from '../../ui/actions';
import type { Fields } from '../../ui/fields';
import { To } from '../../ui/page';
import { ResourcePage } from '../../ui/resource-page';
import { Empty } from '../../ui/states';
import { rangeWords } from '../trends/range';
import { SettingsFields, settingsOf } from './editing/settings';

export default function DashboardsPage() {
  const navigate = useNavigate();
  const create = async (fields: Fields) => {
    const { name } = await hub.call('POST /api/dashboards', {
      body: { name: fields.text('name'), ...settingsOf(fields) },
    });
    await navigate(page`/dashboards/${name}`);
  };
  return (
    <ResourcePage
      title="Dashboards"
      about="Trends, values, states and alarms on one page, for a desk, a wall or a phone."
      from={useGet('GET /api/dashboards')}
      creators={
        <CreateButton label="New dashboard" act={create}>
          <SettingsFields />
        </CreateButton>
      }
      empty={
        <Empty icon={LayoutDashboard} title="No dashboards yet">
          Start one here, or with “Add to dashboard” on any chart.
        </Empty>
      }
      columns={[
        { title: 'Dashboard', cell: ({ name, title }) => <To to={page`/dashboards/${name}`}>{title ?? name}</To> },
        { title: 'Name', cell: ({ name }) => name },
        { title: 'Range', cell: ({ range }) => rangeWords(range) },
        { title: 'Variable', cell: ({ variable }) => variable },
        { title: 'Panels', kind: 'number', cell: ({ panels }) => panels.length },
      ]}
      changes={({ name }) => (
        <DeleteButton what={name} look={IN_A_ROW} remove={() => hub.call('DELETE /api/dashboards/:name', { name })}>
          Its data stays.
        </DeleteButton>
      )}
    />
  );
}
