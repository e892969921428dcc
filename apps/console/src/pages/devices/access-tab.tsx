import { Drawer, SimpleGrid, Stack, TextInput } from '@mantine/core';
import { useState } from 'react';
import type { Identity } from '#core/api';
import { hub } from '../../api/client';
import { useLive } from '../../api/queries';
import { useCan } from '../../api/session';
import { DeleteButton, DialogButton, IN_A_ROW } from '../../ui/actions';
import { DataTable } from '../../ui/data-table';
import { Opener } from '../../ui/events';
import type { Fields } from '../../ui/fields';
import { Panel } from '../../ui/page';
import { Empty, Loaded } from '../../ui/states';
import { hasDialogDraft } from '../../ui/unsaved';
import { ConnectionState } from './connection-state';
import { Credentials } from './credentials';
import { Firmware } from './firmware';

export function AccessTab({ device }: { device: Identity }) {
  return (
    <SimpleGrid cols={{ base: 1, lg: 2 }}>
      <Panel title="Credentials">
        <Credentials identity={device} />
      </Panel>
      <Stack>
        <Firmware device={device} />
        <Modules deviceId={device.deviceId} />
      </Stack>
    </SimpleGrid>
  );
}

function Modules({ deviceId }: { deviceId: string }) {
  const modules = useLive('GET /devices/:id/modules', { id: deviceId });
  const canWrite = useCan('RegistryWrite');
  const [openId, open] = useState<string>();
  const opened = modules.data?.find(({ moduleId }) => moduleId === openId);
  const create = async (fields: Fields) => {
    const moduleId = fields.raw('moduleId').trim();
    await hub.call('PUT /devices/:identity', { identity: `${deviceId}/${moduleId}`, body: {} });
    return `Created ${moduleId}.`;
  };
  const creator = (
    <DialogButton label="New module" submit="Create" act={create}>
      <TextInput name="moduleId" label="Module id" pattern="[^\/]*[^.\/ ][^\/]*" required data-autofocus />
    </DialogButton>
  );
  const deleter = ({ moduleId }: Identity) => {
    const identity = `${deviceId}/${moduleId}`;
    return (
      <DeleteButton what={identity} look={IN_A_ROW} remove={() => hub.call('DELETE /devices/:identity', { identity })}>
        Its credentials and twin go with it. Its events stay.
      </DeleteButton>
    );
  };
  return (
    <Panel title="Modules" about="Each is a part of the device that connects by itself." actions={canWrite && creator}>
      <Loaded from={modules}>
        {(rows) => (
          <DataTable
            label="Modules"
            rows={rows}
            keyOf={({ generationId }) => generationId}
            empty={<Empty title="No modules" />}
            columns={[
              { title: 'Module', cell: ({ moduleId }) => <Opener onClick={() => open(moduleId)}>{moduleId}</Opener> },
              { title: 'Connection', cell: (module) => <ConnectionState device={module} /> },
              { title: 'Actions', kind: 'actions', cell: (module) => canWrite && deleter(module) },
            ]}
          />
        )}
      </Loaded>
      {/* Escape reaches the drawer too, and would take the dialog above it along. */}
      <Drawer
        opened={Boolean(opened)}
        onClose={() => hasDialogDraft() || open(undefined)}
        title={<b>Credentials of {openId}</b>}
      >
        <Stack>{opened && <Credentials identity={opened} />}</Stack>
      </Drawer>
    </Panel>
  );
}
