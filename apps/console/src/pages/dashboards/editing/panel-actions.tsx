import { Group } from '@mantine/core';
import { ArrowLeft, ArrowRight } from 'lucide-react';
import type { DashboardPanel } from '#core/api';
import { ActionButton } from '../../../ui/action-button';
import { CREATING, DeleteButton, DialogButton, IN_A_ROW } from '../../../ui/actions';
import type { Fields } from '../../../ui/fields';
import { titleOf, type Dashboard } from '../dashboard';
import { panelIn } from './panel-draft';
import { PanelFields } from './panel-fields';
import { changePanels, placeOf } from './saving';

export function AddPanelButton({ dashboard: { name } }: { dashboard: Dashboard }) {
  const add = async (fields: Fields) => {
    const panel = panelIn(fields);
    await changePanels(name, (panels) => [...panels, panel]);
  };
  return (
    <DialogButton label="Add a panel" submit="Add" look={CREATING} act={add} isWide>
      <PanelFields />
    </DialogButton>
  );
}

interface Props {
  readonly dashboard: Dashboard;
  readonly panel: DashboardPanel;
  readonly index: number;
}

export function PanelActions({ dashboard: { name }, panel, index }: Props) {
  const title = titleOf(panel);
  const replace = (...by: object[]) =>
    changePanels(name, (panels) => (panels as object[]).toSpliced(placeOf(panels, panel, index), 1, ...by));
  const move = (by: 1 | -1) =>
    changePanels(name, (panels) => {
      const from = placeOf(panels, panel, index);
      return panels.toSpliced(from, 1).toSpliced(Math.max(0, from + by), 0, panel);
    });
  const mover = (label: string, Icon: typeof ArrowLeft, by: 1 | -1) => (
    <ActionButton {...IN_A_ROW} px={6} aria-label={label} title={label} act={() => move(by)}>
      <Icon size={14} />
    </ActionButton>
  );
  return (
    <Group gap={4}>
      {mover('Move earlier', ArrowLeft, -1)}
      {mover('Move later', ArrowRight, 1)}
      <DialogButton
        label="Change"
        title={`Change ${title}`}
        submit="Save"
        look={IN_A_ROW}
        act={async (fields) => replace(panelIn(fields))}
        isWide
      >
        <PanelFields initial={panel} />
      </DialogButton>
      <DeleteButton what={`the panel ${title}`} look={IN_A_ROW} remove={() => replace()}>
        Its data stays.
      </DeleteButton>
    </Group>
  );
}
