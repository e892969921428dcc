import { Button, Checkbox, Drawer, Stack } from '@mantine/core';
import { useState } from 'react';
import type { Permission } from '#core/api';
import { eventHubsConnectionString, formatConnectionString, OWNER_POLICY } from '#core/credentials';
import { hub } from '../api/client';
import { useGet } from '../api/queries';
import { CreateButton, DeleteButton, DialogButton, IN_A_ROW } from '../ui/actions';
import type { Fields } from '../ui/fields';
import { KeyChoice } from '../ui/key-choice';
import { ResourcePage } from '../ui/resource-page';
import { Loaded } from '../ui/states';
import { TextBlock } from '../ui/text-block';

const PERMISSIONS: Record<Permission, string> = {
  ServiceConnect: 'Read streams, send commands, use twins and methods',
  RegistryRead: 'See devices and their keys',
  RegistryWrite: 'Create, change and delete devices',
  DeviceConnect: 'Connect as any device',
  DataRead: 'Read data sets',
  DataWrite: 'Post events',
  Manage: 'All the rest, which lets it grant itself any other',
  ReadAll: 'See all, twins too, but no keys, webhook addresses or modules’ settings. Change nothing',
};

async function create(fields: Fields) {
  const body = { name: fields.text('name'), permissions: fields.all('permissions') };
  if (body.permissions.length === 0) throw new Error('Choose at least one permission.');
  await hub.call('POST /api/policies', { body });
  return `Created ${body.name}.`;
}

function Changes({ name }: { name: string }) {
  const rotate = async (fields: Fields) => {
    await hub.call('POST /api/policies/:name/rotate', { name, body: { key: fields.text('key') } });
    return `Rotated ${name}.`;
  };
  return (
    <>
      <DialogButton label="Rotate" title={`Rotate a key of ${name}?`} look={IN_A_ROW} act={rotate}>
        <KeyChoice user="programs" />
      </DialogButton>
      {name !== OWNER_POLICY && (
        <DeleteButton what={name} remove={() => hub.call('DELETE /api/policies/:name', { name })} look={IN_A_ROW}>
          Programs and sessions that use it lose their access.
        </DeleteButton>
      )}
    </>
  );
}

function Keys({ name }: { name: string }) {
  const policy = useGet('GET /api/policies/:name', { name });
  const address = useGet('GET /api/hub').data;
  return (
    <Loaded from={{ ...policy, data: address && policy.data && { ...address, ...policy.data } }}>
      {({ host, ports, primaryKey, secondaryKey, permissions }) => (
        <Stack>
          <TextBlock label="Primary key" text={primaryKey} secret={primaryKey} />
          <TextBlock label="Secondary key" text={secondaryKey} secret={secondaryKey} />
          <TextBlock
            label="Connection string"
            text={formatConnectionString({ HostName: host, SharedAccessKeyName: name, SharedAccessKey: primaryKey })}
            secret={primaryKey}
          />
          {permissions.includes('ServiceConnect') && (
            <TextBlock
              label="Event Hubs connection string"
              text={eventHubsConnectionString({ host, ports }, name, primaryKey)}
              secret={primaryKey}
            />
          )}
        </Stack>
      )}
    </Loaded>
  );
}

export default function PoliciesPage() {
  const policies = useGet('GET /api/policies');
  const [open, setOpen] = useState<string>();
  const creators = (
    <CreateButton label="New policy" act={create}>
      {Object.entries(PERMISSIONS).map(([permission, opens]) => (
        <Checkbox key={permission} name="permissions" value={permission} label={permission} description={opens} />
      ))}
    </CreateButton>
  );
  return (
    <>
      <ResourcePage
        title="Policies"
        about="Each is a pair of keys with permissions, for a program or a person."
        creators={creators}

        from={policies}
        columns={[
          { title: 'Policy', cell: ({ name }) => <b>{name}</b> },
          {
            title: 'Permissions',
            kind: 'prose',
            cell: ({ name, permissions }) => (name === OWNER_POLICY ? 'All. It is built in.' : permissions.join(', ')),
          },
        ]}
        changes={({ name }) => (
          <>
            <Changes name={name} />
            <Button variant="default" {...IN_A_ROW} onClick={() => setOpen(name)}>
              Keys
            </Button>
          </>
        )}
      />
      <Drawer opened={open !== undefined} onClose={() => setOpen(undefined)} title={<b>Keys of {open}</b>}>
        {open && <Keys name={open} />}
      </Drawer>
    </>
  );
}
