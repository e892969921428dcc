import { TextInput } from '@mantine/core';
import { hub } from '../../api/client';
import { useStreamNames } from '../../api/hub';
import { useCan } from '../../api/session';
import { CREATING, DialogButton } from '../../ui/actions';
import type { Fields } from '../../ui/fields';
import { Note, Page, Panel } from '../../ui/page';
import { Loaded } from '../../ui/states';
import { useOverview } from '../overview/live-overview';
import { ConsumerTable } from './consumer-table';
import { SelectField } from '../../ui/select-field';

async function create(fields: Fields) {
  await hub.call('POST /api/consumer-groups', { body: { name: fields.text('name'), stream: fields.text('stream') } });
  return `Created ${fields.text('name')}.`;
}

export default function GroupsPage() {
  const overview = useOverview();
  const streams = useStreamNames();
  const actions = useCan('Manage') && (
    <DialogButton label="New consumer group" submit="Create" look={CREATING} act={create}>
      <Note>For a program of your own. Processors and jobs bring their group with them.</Note>
      <TextInput name="name" label="Name" required data-autofocus />
      <SelectField name="stream" label="Stream" data={streams} defaultValue="telemetry" />
    </DialogButton>
  );
  return (
    <Page title="Consumer groups" about="Each reads a stream once, shared among its workers." actions={actions}>
      <Panel>
        <Loaded from={overview}>{(live) => <ConsumerTable overview={live} />}</Loaded>
      </Panel>
    </Page>
  );
}
