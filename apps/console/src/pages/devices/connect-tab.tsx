import { Anchor, SimpleGrid, Text } from '@mantine/core';
import { deviceConnectionString, readingTopic, type HubAddress, type Identity } from '#core/api';
import { shellWord } from '#core/base';
import { useGet } from '../../api/queries';
import { useTail } from '../../api/tail';
import { page } from '../../paths';
import { TailTable } from '../../ui/events';
import { Needs } from '../../ui/needs';
import { Facts, Panel, To } from '../../ui/page';
import { Empty, Loaded } from '../../ui/states';
import { TextBlock } from '../../ui/text-block';

function Access({ device, address }: { device: Identity; address: HubAddress }) {
  const { host, ports } = address;
  const { deviceId, authority, topicProfile } = device;
  const key = device.authentication.symmetricKey.primaryKey ?? undefined;
  const proof = key ? ['-u', deviceId, '-P', key] : ['-u', deviceId, '--cert', 'device.pem', '--key', 'device.key'];
  const publish = [
    ['mosquitto_pub', '-h', host, '-p', `${ports.mqtts}`, '--cafile', 'tidegate-ca.pem'],
    ['-i', deviceId, ...proof],
    ['-q', '1', '-t', readingTopic(device), '-m', '{"Data":25}'],
  ].flat();
  return (
    <>
      <Text size="sm">
        Save{' '}
        <Anchor href="/ca.pem" download="tidegate-ca.pem">
          the hub's CA
        </Anchor>
        , and paste this where it lies. Or switch on <To to={page`/devices/${deviceId}`}>the simulated device</To>.
      </Text>
      <TextBlock label="Publish command" text={publish.map(shellWord).join(' ')} secret={key} />
      {!topicProfile && (
        <TextBlock
          label="Connection string for Azure's SDKs"
          text={deviceConnectionString(device, address)}
          secret={key}
        />
      )}
      <Facts
        of={{
          Host: host,
          'TLS port': ports.mqtts,
          'User name': deviceId,
          ...(authority !== undefined && { 'Signed by': authority ?? 'The CA of its first connection' }),
          ...(topicProfile && { Topic: topicProfile.topic ?? deviceId }),
        }}
      />
      {key && <TextBlock label="Password" text={key} secret={key} />}
    </>
  );
}

function Arrivals({ deviceId }: { deviceId: string }) {
  return (
    <TailTable
      tail={useTail({ stream: 'telemetry', deviceId, seconds: 300, kept: 60 })}
      hidesDevice
      maxHeight={420}
      empty={<Empty title="Waiting for an event">It shows here as soon as the hub has stored it.</Empty>}
    />
  );
}

export function ConnectTab({ device }: { device: Identity }) {
  const address = useGet('GET /api/hub');
  return (
    <SimpleGrid cols={{ base: 1, lg: 2 }}>
      <Panel title="Send a reading">
        <Loaded from={address}>{(address) => <Access device={device} address={address} />}</Loaded>
      </Panel>
      <Panel title="What arrives">
        <Needs anyOf={['ServiceConnect', 'ReadAll']}>
          <Arrivals deviceId={device.deviceId} />
        </Needs>
      </Panel>
    </SimpleGrid>
  );
}
