import { Group, NativeSelect } from '@mantine/core';
import { Split } from 'lucide-react';
import { useState } from 'react';
import type { RouteView, Tagged, Wire } from '#core/api';
import type { EventView } from '#core/events';
import { hub } from '../api/client';
import { useEdit } from '../api/edit';
import { BUILT_IN_STREAMS, isBuiltIn, useStreamNames } from '../api/hub';
import { useLive } from '../api/queries';
import { page } from '../paths';
import { ActionButton } from '../ui/action-button';
import { CreateButton, DeleteButton, DialogButton, IN_A_ROW } from '../ui/actions';
import { CodeField } from '../ui/code-field';
import type { Fields } from '../ui/fields';
import { count, plural } from '../ui/format';
import { Note, To } from '../ui/page';
import { ResourcePage } from '../ui/resource-page';
import { SelectField } from '../ui/select-field';
import { Empty } from '../ui/states';
import { ConsumerState } from '../ui/trouble';
import { useConsumers } from './overview/live-overview';

const termsOf = (fields: Fields) => ({
  source: fields.text('source'),
  condition: fields.text('condition'),
  target: fields.text('target'),
});

function RouteFields({ route }: { route?: Wire<RouteView> }) {
  const targets = useStreamNames().filter((name) => !isBuiltIn(name));
  const [source, setSource] = useState<string>(route?.source ?? 'telemetry');
  const [condition, setCondition] = useState(route?.condition ?? '');
  const [verdict, setVerdict] = useState('');
  const tryOut = async () => {
    const events = await hub.call('GET /api/streams/:name/events', { name: source, query: { last: 5, limit: 20 } });
    const test = (message?: EventView) =>
      hub.call('POST /api/routes/test', { body: { condition: condition || 'true', message } });
    await test();
    const results = await Promise.all(events.map(test));
    setVerdict(
      `It matches ${results.filter(({ matches }) => matches).length} of ${plural(events.length, 'recent message')}.`,
    );
  };
  return (
    <>
      <NativeSelect
        name="source"
        label="Source"
        data={BUILT_IN_STREAMS}
        value={source}
        onChange={({ target }) => setSource(target.value)}
      />
      <CodeField
        name="condition"
        label="Condition"
        description="On properties, $body and $twin. Without one, every message is copied."
        placeholder="level = 'hot' AND $body.Data > 30"
        value={condition}
        onChange={({ target }) => (setCondition(target.value), setVerdict(''))}
      />
      <Group gap="xs">
        <ActionButton size="xs" act={tryOut}>
          Test
        </ActionButton>
        <output>{verdict}</output>
      </Group>
      <SelectField name="target" label="Target" data={targets} defaultValue={route?.target} required />
      {targets.length === 0 && (
        <Note>
          First create a <To to={page`/streams`}>stream</To> or an event definition to copy to.
        </Note>
      )}
    </>
  );
}

function Changes({ route }: { route: Wire<Tagged<RouteView>> }) {
  const { name } = route;
  const edit = useEdit(route, {
    read: () => hub.call('GET /api/routes/:name', { name }),
    termsOf: ({ source, condition, target }): object => ({ source, condition: condition.trim(), target }),
  });
  const save = async (fields: Fields) =>
    void (await hub.call('PUT /api/routes/:name', { name, ...(await edit.requestFor(termsOf(fields))) }));
  const remove = () => hub.call('DELETE /api/routes/:name', { name });
  return (
    <>
      <DialogButton label="Edit" title={`Edit ${name}`} submit="Save" look={IN_A_ROW} act={save} onOpen={edit.reopen}>
        <RouteFields route={edit.opened} />
      </DialogButton>
      <DeleteButton what={name} remove={remove} holder={{ kind: 'route', name }} look={IN_A_ROW}>
        Its copies stay.
      </DeleteButton>
    </>
  );
}

export default function RoutesPage() {
  const routes = useLive('GET /api/routes');
  const liveOf = useConsumers();
  const create = async (fields: Fields) =>
    void (await hub.call('POST /api/routes', { body: { name: fields.text('name'), ...termsOf(fields) } }));
  const creators = (
    <CreateButton label="New route" act={create}>
      <RouteFields />
    </CreateButton>
  );
  return (
    <ResourcePage
      title="Routes"
      about="Each copies the messages that meet a condition. They stay in their source too."
      creators={creators}

      from={routes}
      empty={
        <Empty icon={Split} title="No routes yet">
          Copy alarms to a stream of their own, or some readings to a data set.
        </Empty>
      }
      columns={[
        { title: 'Route', cell: ({ name, consumerGroup }) => <To to={page`/groups/${consumerGroup}`}>{name}</To> },
        { title: 'Source', cell: ({ source }) => source },
        {
          title: 'Condition',
          kind: 'wide',
          cell: ({ condition }) => <span className="mono">{condition}</span>,
        },
        { title: 'Target', cell: ({ target }) => <To to={page`/streams/${target}`}>{target}</To> },
        { title: 'Matched', kind: 'number', cell: ({ matched }) => count(matched) },
        { title: 'Unmatched', kind: 'number', cell: ({ unmatched }) => count(unmatched) },
        { title: 'State', cell: (route) => <ConsumerState consumer={liveOf(route)} /> },
      ]}
      changes={(route) => <Changes route={route} />}
    />
  );
}
