import { Stack, Text, TextInput } from '@mantine/core';
import { Cable } from 'lucide-react';
import type { BridgeView, Tagged, Wire } from '#core/api';
import { hub } from '../../api/client';
import { useEdit } from '../../api/edit';
import { useGet, useLive } from '../../api/queries';
import { CreateButton, DeleteButton, DialogButton, IN_A_ROW } from '../../ui/actions';
import type { Fields } from '../../ui/fields';
import { Filters, FiltersField } from '../../ui/filters-field';
import { LoginFields, loginOf } from '../../ui/login-fields';
import { Status } from '../../ui/page';
import { ResourcePage } from '../../ui/resource-page';
import { SelectField } from '../../ui/select-field';
import { Empty } from '../../ui/states';

const termsOf = (fields: Fields) => ({
  url: fields.text('url'),
  ...loginOf(fields),
  policy: fields.text('policy'),
  subscribe: fields.lines('subscribe'),
  publish: fields.lines('publish'),
});

function BridgeFields({ bridge }: { bridge?: Wire<BridgeView> }) {
  const policies = (useGet('GET /api/policies').data ?? []).filter(({ topics }) => topics);
  return (
    <>
      <TextInput
        name="url"
        label="Other broker"
        placeholder="mqtt://192.168.1.10:1883"
        defaultValue={bridge?.url}
        required
      />
      <LoginFields login={bridge} />
      <SelectField
        name="policy"
        label="Policy"
        description="Its topics say what the bridge may do in this hub."
        data={policies.map(({ name }) => name)}
        defaultValue={bridge?.policy}
        required
      />
      <FiltersField name="subscribe" label="Brings" description="From the other broker." value={bridge?.subscribe} />
      <FiltersField
        name="publish"
        label="Carries"
        description="To the other broker, such as commands."
        value={bridge?.publish}
      />
    </>
  );
}

function Changes({ bridge }: { bridge: Wire<Tagged<BridgeView>> }) {
  const { name } = bridge;
  const edit = useEdit(bridge, {
    read: () => hub.call('GET /api/bridges/:name', { name }),
    termsOf: ({ url, userName, password, ca, policy, subscribe, publish }): object => ({
      url,
      userName,
      password,
      ca,
      policy,
      subscribe,
      publish,
    }),
  });
  const save = async (fields: Fields) =>
    void (await hub.call('PUT /api/bridges/:name', { name, ...(await edit.requestFor(termsOf(fields))) }));
  return (
    <>
      <DialogButton label="Edit" title={`Edit ${name}`} submit="Save" look={IN_A_ROW} act={save} onOpen={edit.reopen}>
        <BridgeFields bridge={edit.opened} />
      </DialogButton>
      <DeleteButton what={name} remove={() => hub.call('DELETE /api/bridges/:name', { name })} look={IN_A_ROW}>
        What it has brought stays.
      </DeleteButton>
    </>
  );
}

const State = ({ bridge: { connected, problem } }: { bridge: Wire<BridgeView> }) => (
  <Stack gap={2} align="flex-start">
    <Status tone={problem ? (connected ? 'warning' : 'bad') : connected ? 'good' : 'idle'}>
      {connected ? 'Connected' : problem ? 'Not connected' : 'Connecting'}
    </Status>
    {problem && <Text size="xs">{problem}</Text>}
  </Stack>
);

export default function BridgesPage() {
  const bridges = useLive('GET /api/bridges');
  const create = async (fields: Fields) =>
    void (await hub.call('POST /api/bridges', { body: { name: fields.text('name'), ...termsOf(fields) } }));
  return (
    <ResourcePage
      title="Bridges"
      about="Each subscribes to another broker, and acknowledges there only what this hub has stored."
      creators={
        <CreateButton label="New bridge" act={create}>
          <BridgeFields />
        </CreateButton>
      }
      from={bridges}
      empty={
        <Empty icon={Cable} title="No bridges yet">
          Try this hub beside the broker that you have, with no change to any sensor.
        </Empty>
      }
      columns={[
        { title: 'Bridge', cell: ({ name }) => <b>{name}</b> },
        { title: 'Other broker', cell: ({ url }) => <span className="mono">{url}</span> },
        { title: 'Brings', kind: 'prose', cell: ({ subscribe }) => <Filters of={subscribe} /> },
        { title: 'Carries', kind: 'prose', cell: ({ publish }) => <Filters of={publish} /> },
        { title: 'State', kind: 'prose', cell: (bridge) => <State bridge={bridge} /> },
      ]}
      changes={(bridge) => <Changes bridge={bridge} />}
    />
  );
}
