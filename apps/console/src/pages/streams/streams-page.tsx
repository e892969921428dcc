import { hub } from '../../api/client';
import { isBuiltIn, nameOf } from '../../api/hub';
import { useGet } from '../../api/queries';
import { page } from '../../paths';
import { CreateButton } from '../../ui/actions';
import type { Fields } from '../../ui/fields';
import { count, days, rate } from '../../ui/format';
import { NumberField } from '../../ui/number-field';
import { To } from '../../ui/page';
import { ResourcePage } from '../../ui/resource-page';
import { useOverview } from '../overview/live-overview';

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
  const creators = (
    <CreateButton label="New stream" act={create}>
      <NumberField
        name="partitions"
        label="Partitions"
        description="How many workers can share it. This cannot change later."
        defaultValue={4}
      />
      <NumberField name="retentionDays" label="Retention time, in days" defaultValue={7} />
    </CreateButton>
  );
  return (
    <ResourcePage
      title="Streams"
      about="Logs of events, each of which any number of consumers can read."
      creators={creators}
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
  );
}
