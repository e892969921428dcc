import { Group, Text } from '@mantine/core';
import { useParams } from 'react-router';
import type { ConnectionView, Identity } from '#core/api';
import { call } from '../../api/client';
import { useLive } from '../../api/queries';
import { useCan } from '../../api/session';
import { page, path } from '../../paths';
import { ActionButton, DeleteButton, DialogButton } from '../../ui/actions';
import { DataTable } from '../../ui/data-table';
import { time } from '../../ui/format';
import { Page, PageTabs, Panel } from '../../ui/page';
import { Empty, Loaded } from '../../ui/states';
import { ChooseAuthority } from './authority';
import { CommandsTab } from './commands-tab';
import { ConnectTab } from './connect-tab';
import { ConnectionState } from './connection-state';
import { LiveTab } from './live-tab';
import { MethodsTab } from './methods-tab';
import { useSimulator } from './simulator';
import { TwinTab } from './twin-tab';

export default function DevicePage() {
  const id = useParams().id!;
  const [identity, connection] = [
    useLive<Identity>(path`/devices/${id}`),
    useLive<ConnectionView>(path`/api/devices/${id}/connection`),
  ];
  const [canWrite, simulator] = [useCan('RegistryWrite'), useSimulator(id)];
  const canServe = useCan('ServiceConnect');
  const [device, last] = [identity.data, connection.data?.disconnects[0]];
  const about = device && (
    <Group gap="xs">
      <ConnectionState device={device} />
      {last && device.connectionState !== 'Connected' && (
        <span>
          {time(last.at)}: {last.reason}
        </span>
      )}
    </Group>
  );
  return (
    <Page
      title={id}
      parent={['Devices', page`/devices`]}
      about={about}
      actions={device && canWrite && <Actions device={device} />}
    >
      <Loaded from={identity}>
        {(device) => (
          <PageTabs
            base={page`/devices/${id}`}
            tabs={{
              ...(canServe && { Live: <LiveTab device={device} simulator={simulator} /> }),
              Connect: <ConnectTab device={device} />,
              ...(canServe && { Commands: <CommandsTab device={device} /> }),
              Twin: <TwinTab id={id} />,
              ...(canServe && { Methods: <MethodsTab id={id} /> }),
              History: (
                <Panel title="Why connections ended" about="The last 20, refusals included.">
                  <Loaded from={connection}>
                    {({ disconnects }) => (
                      <DataTable
                        label="Ended connections"
                        rows={disconnects}
                        keyOf={(_, index) => index}
                        empty={<Empty title="No connection has ended or been refused" />}
                        columns={[
                          { title: 'Ended', cell: ({ at }) => time(at) },
                          { title: 'Code', cell: ({ code }) => code },
                          { title: 'Reason', kind: 'prose', cell: ({ reason }) => reason },
                        ]}
                      />
                    )}
                  </Loaded>
                </Panel>
              ),
            }}
          />
        )}
      </Loaded>
    </Page>
  );
}

function Actions({ device: { deviceId, status, authority } }: { device: Identity }) {
  const url = path`/devices/${deviceId}`;
  const become = (status: string) => async () => {
    await call('PUT', url, { body: { status }, headers: { 'if-match': '*' } });
    return `${deviceId} is ${status}.`;
  };
  return (
    <>
      {authority !== undefined && <ChooseAuthority deviceId={deviceId} authority={authority} />}
      {status === 'disabled' ? (
        <ActionButton act={become('enabled')}>Enable</ActionButton>
      ) : (
        <DialogButton label="Disable" title={`Disable ${deviceId}?`} act={become('disabled')}>
          <Text size="sm">Its connection ends, and it is refused until you enable it.</Text>
        </DialogButton>
      )}
      <DeleteButton what={deviceId} url={url} then={page`/devices`}>
        Its keys, twin, modules and commands go with it. Its events stay.
      </DeleteButton>
    </>
  );
}
