import { Text, TextInput } from '@mantine/core';
import { LayoutDashboard } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { DashboardPanel } from '#core/api';
import { hub } from '../../api/client';
import { useGet } from '../../api/queries';
import { useCan } from '../../api/session';
import { page } from '../../paths';
import { DialogButton, type DialogProps } from '../../ui/actions';
import type { Fields } from '../../ui/fields';
import { SelectField } from '../../ui/select-field';
import { Loaded } from '../../ui/states';
import { fieldsFedBy } from '../trends/target';
import { titleOf, written } from './dashboard';
import { changePanels } from './editing/saving';

/** No dashboard has this name. */
const NEW = '+';

const Offer = (dialog: Omit<DialogProps, 'label'>) =>
  useCan('Manage') && (
    <DialogButton
      label="Add to dashboard"
      look={{ size: 'xs', leftSection: <LayoutDashboard size={14} /> }}
      {...dialog}
    />
  );

/** A new dashboard takes the range that is shown. */
export function AddToDashboard({ panel, range }: { panel: DashboardPanel; range: string }): ReactNode {
  const add = async (fields: Fields) => {
    const titled = { ...panel, title: fields.text('title') };
    const name = fields.text('name') ?? fields.raw('dashboard');
    if (fields.has('name')) await hub.call('POST /api/dashboards', { body: { name, range, panels: [titled] } });
    else await changePanels(name, (panels) => [...panels, titled]);
    return `Added to the dashboard ${name}.`;
  };
  return (
    <Offer submit="Add" act={add}>
      <Destination />
      <TextInput name="title" label="Title of the panel" placeholder={titleOf(panel)} defaultValue={panel.title} />
    </Offer>
  );
}

function Destination() {
  const dashboards = useGet('GET /api/dashboards');
  const [picked, pick] = useState<string>();
  const chosen = picked ?? dashboards.data?.[0]?.name ?? NEW;
  const known = (dashboards.data ?? []).map(({ name, title }) => ({ value: name, label: title ?? name }));
  return (
    <>
      <SelectField
        name="dashboard"
        label="Dashboard"
        data={[...known, { value: NEW, label: 'A new one' }]}
        value={chosen}
        onChange={pick}
        data-autofocus
      />
      <Loaded from={dashboards}>{() => chosen === NEW && <TextInput name="name" label="Name" required />}</Loaded>
    </>
  );
}

/** It is for a chart of a device's events. A dashboard shows them once a data set keeps them. */
export function AddReadingsToDashboard({ deviceId, names }: { deviceId: string; names: readonly string[] }) {
  const navigate = useNavigate();
  const { data: sets } = useGet('GET /api/definitions', {}, { enabled: useCan('Manage') });
  if (!sets) return null;
  const fields = fieldsFedBy(deviceId, names, sets);
  if (fields.length > 0) {
    const of = written(fields.map((field) => ({ field })));
    return <AddToDashboard panel={{ type: 'trend', of, devices: [deviceId] }} range="1h" />;
  }
  return (
    <Offer submit="Fill a data set" act={async () => navigate(page`/new-definition?device=${deviceId}`)}>
      <Text size="sm">
        A dashboard draws from data sets, and none keeps these readings of {deviceId} yet. Fill one, and then add this
        chart.
      </Text>
    </Offer>
  );
}
