import { Button, Group } from '@mantine/core';
import { Check, Pencil, Tv } from 'lucide-react';
import { useState } from 'react';
import { Link, useLocation } from 'react-router';
import { hub } from '../../api/client';
import { useCan } from '../../api/session';
import { page, useParameter } from '../../paths';
import { DeleteButton } from '../../ui/actions';
import { Note, Page } from '../../ui/page';
import { Loaded } from '../../ui/states';
import { Board, useDashboard } from './board';
import type { Dashboard } from './dashboard';
import { AddPanelButton, PanelActions } from './editing/panel-actions';
import { SettingsButton } from './editing/settings';

const SMALL = { size: 'xs', variant: 'default' } as const;

export default function DashboardPage() {
  const name = useParameter('name');
  const dashboard = useDashboard(name);
  const loaded = <Loaded from={dashboard}>{(data) => <Shown dashboard={data} />}</Loaded>;
  if (dashboard.data) return loaded;
  return (
    <Page title={name} parent={['Dashboards', page`/dashboards`]}>
      {loaded}
    </Page>
  );
}

function Shown({ dashboard }: { dashboard: Dashboard }) {
  const { name, title = name, panels } = dashboard;
  const canManage = useCan('Manage');
  const [isEditing, setEditing] = useState(canManage && panels.length === 0);
  const { search } = useLocation();
  const remove = () => hub.call('DELETE /api/dashboards/:name', { name });
  const buttons = (
    <>
      <Button
        component={Link}
        to={page`/dashboards/${name}/wall` + search}
        {...SMALL}
        leftSection={<Tv size={14} />}
        visibleFrom="sm"
      >
        Wall
      </Button>
      {canManage && (
        <Button
          {...SMALL}
          leftSection={isEditing ? <Check size={14} /> : <Pencil size={14} />}
          onClick={() => setEditing(!isEditing)}
        >
          {isEditing ? 'Done' : 'Edit'}
        </Button>
      )}
    </>
  );
  return (
    <Board
      dashboard={dashboard}
      actionsOf={
        isEditing ? (panel, index) => <PanelActions dashboard={dashboard} panel={panel} index={index} /> : undefined
      }
    >
      {(controls, cards) => (
        <Page
          title={title}
          actions={
            <>
              {controls}
              {buttons}
            </>
          }
        >
          {isEditing && (
            <Group gap="xs">
              <AddPanelButton dashboard={dashboard} />
              <SettingsButton dashboard={dashboard} />
              <DeleteButton what={name} remove={remove} then={page`/dashboards`}>
                Its data stays.
              </DeleteButton>
              <Note>Each change is saved at once.</Note>
            </Group>
          )}
          {cards}
        </Page>
      )}
    </Board>
  );
}
