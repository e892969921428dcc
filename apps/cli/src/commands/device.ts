import type { Command } from 'commander';
import { generateKey } from '#credentials';
import type { ConnectionView, Identity } from '#devices';
import { hubFor, noun, numberFrom, query, verb, type CommonOptions } from '../define.js';
import { deviceConnectionString, deviceToken, publishCommand } from '../device-access.js';
import { route, type HubClient } from '../hub-client.js';
import { fields, say, show, table } from '../output.js';

const DAY_SECONDS = 86_400;
const SAVED_CA_FILE = 'tidegate-ca.pem';

const update = (hub: HubClient, id: string, body: object) =>
  hub.call<Identity>('PUT', route`/devices/${id}`, { body, headers: { 'if-match': '"*"' } });

export function addDeviceCommands(program: Command): void {
  const device = noun(program, 'device', 'Register devices and get their credentials', 'device create dev2');

  query(device, 'create <id>', 'Register a device, and print how to connect as it', 'device create dev2').action(
    async (deviceId: string, options: CommonOptions) => {
      const hub = hubFor(options);
      await showAccess(hub, await hub.call('PUT', route`/devices/${deviceId}`, { body: { deviceId } }), options);
    },
  );

  query(device, 'list', 'List the devices', 'device list').action(async (options: CommonOptions) =>
    show(options, await listAll(hubFor(options)), (devices) =>
      table(devices, 'No devices. Add one with `tidegate device create`.', {
        device: ({ deviceId }) => deviceId,
        status: ({ status }) => status,
        connection: ({ connectionState }) => connectionState,
        'pending commands': ({ cloudToDeviceMessageCount }) => cloudToDeviceMessageCount,
      }),
    ),
  );

  query(device, 'show <id>', 'Show a device, and why its connections ended', 'device show dev1').action(
    async (id: string, options: CommonOptions) => {
      const hub = hubFor(options);
      const identity = await hub.get<Identity>(route`/devices/${id}`);
      const { subscriptions, disconnects } = await hub.get<ConnectionView>(route`/api/devices/${id}/connection`);
      const connectionString = deviceConnectionString(identity, await hub.address());
      const { status, connectionState, cloudToDeviceMessageCount: pending } = identity;
      show(options, { ...identity, connectionString, subscriptions, disconnects }, () =>
        [
          fields({
            Device: id,
            Status: status,
            Connection: connectionState,
            'Pending commands': pending,
            'Connection string': connectionString,
          }),
          table(disconnects, 'No connection has ended or been refused.', {
            ended: ({ at }) => new Date(at).toISOString(),
            code: ({ code }) => code,
            reason: ({ reason }) => reason,
          }),
        ].join('\n\n'),
      );
    },
  );

  verb(device, 'token <id>', 'Print a SAS token, to use as the MQTT password', 'device token dev1 --ttl 31536000')
    .option('--ttl <seconds>', 'how long it is valid', numberFrom(1, 100 * 365 * DAY_SECONDS), DAY_SECONDS)
    .action(async (id: string, options: CommonOptions & { ttl: number }) => {
      const hub = hubFor(options);
      say(deviceToken(await hub.get(route`/devices/${id}`), await hub.address(), options.ttl));
    });

  for (const [name, description] of [
    ['enable', 'Let a device connect again'],
    ['disable', 'Cut a device off, and refuse it'],
  ] as const) {
    verb(device, `${name} <id>`, description, `device ${name} dev1`).action(
      async (id: string, options: CommonOptions) => {
        say(`${id} is ${(await update(hubFor(options), id, { status: `${name}d` })).status}.`);
      },
    );
  }

  query(device, 'rotate <id>', 'Replace both keys, which ends its connection', 'device rotate dev1').action(
    async (id: string, options: CommonOptions) => {
      const hub = hubFor(options);
      const symmetricKey = { primaryKey: generateKey(), secondaryKey: generateKey() };
      await showAccess(hub, await update(hub, id, { authentication: { symmetricKey } }), options);
    },
  );

  verb(device, 'delete <id>', 'Delete a device and its commands. Its events stay', 'device delete dev2').action(
    async (id: string, options: CommonOptions) => {
      await hubFor(options).call('DELETE', route`/devices/${id}`);
      say(`Deleted device ${id}.`);
    },
  );
}

async function showAccess(hub: HubClient, identity: Identity, options: CommonOptions): Promise<void> {
  const address = await hub.address();
  const mustFetchCa = !hub.caFile && (await hub.authority()) !== undefined;
  const access = {
    connectionString: deviceConnectionString(identity, address),
    publishCommand: publishCommand(
      identity,
      address,
      mustFetchCa ? SAVED_CA_FILE : (hub.caFile ?? undefined),
      DAY_SECONDS,
    ),
  };
  show(options, { ...identity, ...access }, () =>
    [
      `Connection string of ${identity.deviceId}, for Azure's device SDKs:\n${access.connectionString}`,
      ...(mustFetchCa
        ? [`Save the hub's CA as ${SAVED_CA_FILE}: \`tidegate ca\` prints it, and /ca.pem serves it.`]
        : []),
      `Send a reading (the token lasts a day):\n${access.publishCommand}`,
    ].join('\n\n'),
  );
}

async function listAll(hub: HubClient): Promise<Identity[]> {
  const devices: Identity[] = [];
  for (let headers: Record<string, string> | undefined = {}; headers;) {
    const response: Response = await hub.request('GET', '/devices', { headers });
    devices.push(...((await response.json()) as Identity[]));
    const next = response.headers.get('x-ms-continuation');
    headers = next ? { 'x-ms-continuation': next } : undefined;
  }
  return devices;
}
