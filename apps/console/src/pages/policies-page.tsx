import { Button, Checkbox, Drawer, NativeSelect, Stack, TextInput } from '@mantine/core';
import { useState } from 'react';
import type { NewPolicy, Permission } from '#core/api';
import type { PolicyEntity } from '#platform/access';
import { call } from '../api/client';
import { useHub } from '../api/hub';
import { useGet } from '../api/queries';
import { path } from '../paths';
import { CREATING, DeleteButton, DialogButton, IN_A_ROW } from '../ui/actions';
import { DataTable } from '../ui/data-table';
import type { Fields } from '../ui/fields';
import { Note, Page, Panel } from '../ui/page';
import { Loaded } from '../ui/states';
import { TextBlock } from '../ui/text-block';

const OWNER = 'iothubowner';
const PERMISSIONS: Record<Permission, string> = {
  ServiceConnect: 'Read streams, send commands, use twins and methods',
  RegistryRead: 'See devices and their keys',
  RegistryWrite: 'Create, change and delete devices',
  DeviceConnect: 'Connect as any device',
  DataRead: 'Read data sets',
  DataWrite: 'Post events',
  Manage: 'All the rest, which lets it grant itself any other',
};
const KEYS = [
  { value: 'primary', label: 'The primary key' },
  { value: 'secondary', label: 'The secondary key' },
  { value: 'both', label: 'Both' },
];

async function create(fields: Fields) {
  const body = { name: fields.text('name'), permissions: fields.all('permissions') };
  if (body.permissions.length === 0) throw new Error('Choose at least one permission.');
  await call('POST', '/api/policies', { body });
  return `Created ${body.name}.`;
}

function Changes({ name }: { name: string }) {
  const url = path`/api/policies/${name}`;
  const rotate = async (fields: Fields) => (
    await call('POST', `${url}/rotate`, { body: { key: fields.text('key') } }),
    `Rotated ${name}.`
  );
  return (
    <>
      <DialogButton label="Rotate" title={`Rotate a key of ${name}?`} look={IN_A_ROW} act={rotate}>
        <NativeSelect name="key" label="Replace" data={KEYS} />
        <Note>
          Whatever uses the old key loses its access. Move programs to the other key first. Two keys that are the same
          are both replaced.
        </Note>
      </DialogButton>
      {name !== OWNER && (
        <DeleteButton what={name} url={url} look={IN_A_ROW}>
          Programs and sessions that use it lose their access.
        </DeleteButton>
      )}
    </>
  );
}

function Keys({ name }: { name: string }) {
  const [policy, { data: hub }] = [useGet<PolicyEntity>(path`/api/policies/${name}`), useHub()];
  return (
    <Loaded from={{ ...policy, data: hub && policy.data }}>
      {({ primaryKey, secondaryKey, permissions }) => {
        const access = `SharedAccessKeyName=${name};SharedAccessKey=${primaryKey}`;
        return (
          <Stack>
            <TextBlock label="Primary key" text={primaryKey} secret={primaryKey} />
            <TextBlock label="Secondary key" text={secondaryKey} secret={secondaryKey} />
            <TextBlock label="Connection string" text={`HostName=${hub!.host};${access}`} secret={primaryKey} />
            {permissions.includes('ServiceConnect') && (
              <TextBlock
                label="Event Hubs connection string"
                text={`Endpoint=sb://${hub!.host}:${hub!.ports.amqps}/;${access};EntityPath=telemetry`}
                secret={primaryKey}
              />
            )}
          </Stack>
        );
      }}
    </Loaded>
  );
}

export default function PoliciesPage() {
  const [policies, [open, setOpen]] = [useGet<NewPolicy[]>('/api/policies'), useState<string>()];
  const actions = (
    <DialogButton label="New policy" submit="Create" look={CREATING} act={create}>
      <TextInput name="name" label="Name" required data-autofocus />
      {Object.entries(PERMISSIONS).map(([permission, opens]) => (
        <Checkbox key={permission} name="permissions" value={permission} label={permission} description={opens} />
      ))}
    </DialogButton>
  );
  return (
    <Page
      title="Policies"
      about="Each is a pair of keys with permissions, for a program or a person."
      actions={actions}
    >
      <Panel>
        <Loaded from={policies}>
          {(all) => (
            <DataTable
              label="Policies"
              rows={all}
              keyOf={({ name }) => name}
              columns={[
                { title: 'Policy', cell: ({ name }) => <b>{name}</b> },
                {
                  title: 'Permissions',
                  kind: 'prose',
                  cell: ({ name, permissions }) => (name === OWNER ? 'All. It is built in.' : permissions.join(', ')),
                },
                {
                  title: 'Actions',
                  kind: 'actions',
                  cell: ({ name }) => (
                    <>
                      <Changes name={name} />
                      <Button variant="default" {...IN_A_ROW} onClick={() => setOpen(name)}>
                        Keys
                      </Button>
                    </>
                  ),
                },
              ]}
            />
          )}
        </Loaded>
      </Panel>
      <Drawer opened={open !== undefined} onClose={() => setOpen(undefined)} title={<b>Keys of {open}</b>}>
        {open && <Keys name={open} />}
      </Drawer>
    </Page>
  );
}
