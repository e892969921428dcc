import { TextInput } from '@mantine/core';
import { hub } from '../../api/client';
import { isBuiltIn, nameOf } from '../../api/hub';
import { useGet } from '../../api/queries';
import { useCan } from '../../api/session';
import { page } from '../../paths';
import { CREATING, DialogButton } from '../../ui/actions';
import { ResourceTable } from '../../ui/data-table';
import type { Fields } from '../../ui/fields';
import { count, days, rate } from '../../ui/format';
import { Page, Panel, To } from '../../ui/page';
import { useOverview } from '../overview/live-overview';
import { NumberField } from '../../ui/number-field';

async function create(fields: Fields) {
  const body = {
    name: fields.text('name'),
    partitions: fields.number('partitions'),
    retentionDays: fields.number('retentionDays'),
  };
  await hub.call('POST /api/streams', { body });
  return `Created ${body.name}.`;
}

export default function StreamsPage() {
  const streams = useGet('GET /api/streams');
  const { data: overview } = useOverview();
  const actions = useCan('Manage') && (
    <DialogButton label="New stream" submit="Create" look={CREATING} act={create}>
      <TextInput name="name" label="Name" required data-autofocus />
      <NumberField
        name="partitions"
        label="Partitions"
        description="How many workers can share it. This cannot change later."
        defaultValue={4}
      />
      <NumberField name="retentionDays" label="Retention time, in days" defaultValue={7} />
    </DialogButton>
  );
  return (
    <Page title="Streams" about="Logs of events, each of which any number of consumers can read." actions={actions}>
      <Panel>
        <ResourceTable
          label="Streams"
          from={streams}
          columns={[
            { title: 'Stream', cell: (stream) => <To to={page`/streams/${nameOf(stream)}`}>{nameOf(stream)}</To> },
            {
              title: 'Kind',
              cell: ({ name, definition }) => (definition ? 'Of a definition' : isBuiltIn(name) ? 'Built in' : 'Plain'),
            },
            { title: 'Retention', cell: ({ retentionDays }) => days(retentionDays) },
            { title: 'Partitions', kind: 'number', cell: ({ partitions }) => partitions },
            {
              title: 'Consumers',
              kind: 'number',
              cell: ({ name }) => count(overview?.consumers.filter(({ reads }) => reads.includes(name)).length),
            },
            {
              title: 'Events so far',
              kind: 'number',
              cell: ({ name }) => count(overview?.streams.find((stream) => stream.name === name)?.end),
            },
            { title: 'Events/s', kind: 'number', cell: ({ name }) => rate(overview?.rateOf('stream', name)) },
          ]}
        />
      </Panel>
    </Page>
  );
}
