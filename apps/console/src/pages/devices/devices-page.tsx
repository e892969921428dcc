import { NativeSelect, TextInput } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { RadioTower } from 'lucide-react';
import { useNavigate } from 'react-router';
import { CONTINUATION, type Identity } from '#core/api';
import { hub } from '../../api/client';
import { useCan } from '../../api/session';
import { page } from '../../paths';
import { CREATING, DialogButton } from '../../ui/actions';
import { useCursors } from '../../ui/cursors';
import { DataTable, Pager } from '../../ui/data-table';
import type { Fields } from '../../ui/fields';
import { capital, count, time } from '../../ui/format';
import { Page, Panel, To } from '../../ui/page';
import { SearchBox, useSearch } from '../../ui/search-box';
import { Empty, Loaded } from '../../ui/states';
import { ProofSelect } from './authority';
import { ConnectionState } from './connection-state';

const PROOFS = { sas: 'Key', selfSigned: 'Thumbprint', certificateAuthority: 'Certificate' };
const FIRMWARE = [
  { value: '', label: "Azure's SDKs, or any MQTT client" },
  { value: 'tasmota', label: 'Tasmota' },
  { value: 'shelly', label: 'Shelly' },
];

export default function DevicesPage() {
  const search = useSearch();
  const canWrite = useCan('RegistryWrite');
  const { cursor, back, onTo } = useCursors<string>(search);
  const listing = useQuery({
    queryKey: ['get', 'devices', search, cursor],
    async queryFn({ signal }) {
      const response = await hub.request('GET /devices', {
        query: { top: 50, search },
        signal,
        headers: cursor ? { [CONTINUATION]: cursor } : {},
      });
      return { devices: (await response.json()) as Identity[], next: response.headers.get(CONTINUATION) ?? undefined };
    },
    placeholderData: keepPreviousData,
    refetchInterval: 5000,
  });
  return (
    <Page
      title="Devices"
      about="Each has credentials of its own, a queue of commands and a twin."
      actions={canWrite && <NewDevice />}
    >
      <Panel>
        <SearchBox label="Search devices" />
        <Loaded from={listing}>
          {({ devices, next }) => (
            <>
              <DataTable
                label="Devices"
                rows={devices}
                keyOf={({ deviceId }) => deviceId}
                empty={
                  <Empty icon={RadioTower} title={search ? 'No device matches' : 'No devices yet'}>
                    {search
                      ? 'The search looks for any part of an id.'
                      : 'Create one, and its page shows how to send a first reading.'}
                  </Empty>
                }
                columns={[
                  { title: 'Device', cell: ({ deviceId }) => <To to={page`/devices/${deviceId}`}>{deviceId}</To> },
                  { title: 'Connection', cell: (device) => <ConnectionState device={device} /> },
                  { title: 'Since', cell: ({ connectionStateUpdatedTime }) => time(connectionStateUpdatedTime) },
                  {
                    title: 'Signs in with',
                    cell: ({ authentication, authority }) =>
                      authority ? `Certificate from ${authority}` : PROOFS[authentication.type],
                  },
                  {
                    title: 'Topics',
                    cell: ({ topicProfile }) => (topicProfile ? capital(topicProfile.name ?? 'custom') : 'IoT Hub'),
                  },
                  {
                    title: 'Pending commands',
                    kind: 'number',
                    cell: ({ cloudToDeviceMessageCount }) => count(cloudToDeviceMessageCount),
                  },
                ]}
              />
              <Pager back={back} next={onTo(next)} />
            </>
          )}
        </Loaded>
      </Panel>
    </Page>
  );
}

function NewDevice() {
  const navigate = useNavigate();
  const create = async (fields: Fields) => {
    const id = fields.raw('deviceId').trim();
    const name = fields.text('firmware');
    await hub.call('PUT /devices/:id', {
      id,
      body: { authority: fields.text('authority'), topicProfile: name && { name } },
    });
    await navigate(page`/devices/${id}/connect`);
  };
  return (
    <DialogButton label="New device" submit="Create" look={CREATING} act={create}>
      <TextInput
        name="deviceId"
        label="Device id"
        placeholder="thermostat-1"
        pattern=".*[^. ].*"
        required
        data-autofocus
      />
      <NativeSelect name="firmware" label="Firmware" data={FIRMWARE} />
      <ProofSelect />
    </DialogButton>
  );
}
