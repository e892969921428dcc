import type { Command } from 'commander';
import type { ConnectionView, Identity } from '#core/api';
import { TidegateError } from '#core/base';
import { generateKey } from '#core/credentials';
import { identityRoute } from '../api-paths.js';
import { hubFor, noun, query, verb, type CommonOptions } from '../define.js';
import { deviceConnectionString, deviceToken, keyOf } from '../devices/credentials.js';
import { exportRegistry } from '../devices/export.js';
import { identityOf, withIdentityOptions, type IdentityChoices } from '../devices/identity-options.js';
import { importRegistry, type ImportOptions } from '../devices/import.js';
import { invoke, type InvokeOptions } from '../devices/invoke.js';
import { DAY_SECONDS, showAccess } from '../devices/show-access.js';
import { certify } from '../devices/trial-certificate.js';
import { withTextOptions } from '../files.js';
import type { HubClient } from '../hub-client.js';
import { jsonValue, numberFrom } from '../option-values.js';
import { fields, say, show, table } from '../output.js';

const address = (id: string) => identityRoute('/devices', id);

const update = (hub: HubClient, id: string, body: object, etag = '*') =>
  hub.call<Identity>('PUT', address(id), { body, headers: { 'if-match': `"${etag}"` } });

export function addDeviceCommands(program: Command): void {
  const device = noun(
    program,
    'device',
    'Register devices and get their credentials. An id may be DEVICE/MODULE',
    'device create dev2',
  );

  withIdentityOptions(
    query(
      device,
      'create <id>',
      'Register a device or module, and print how to connect as it',
      'device create plug --profile tasmota',
    ),
  ).action(async (id: string, options: CommonOptions & IdentityChoices) => {
    const hub = hubFor(options);
    await showAccess(hub, await hub.call('PUT', address(id), { body: identityOf(options) }), options);
  });

  query(device, 'list', 'List the devices', 'device list').action(async (options: CommonOptions) =>
    show(options, await hubFor(options).all<Identity>('GET', '/devices'), (devices) =>
      table(devices, 'No devices. Add one with `tidegate device create`.', {
        device: ({ deviceId }) => deviceId,
        status: ({ status }) => status,
        connection: ({ connectionState }) => connectionState,
        'pending commands': ({ cloudToDeviceMessageCount }) => cloudToDeviceMessageCount,
      }),
    ),
  );

  query(device, 'show <id>', 'Show a device with its key, and why its connections ended', 'device show dev1').action(
    showDevice,
  );

  withIdentityOptions(
    query(device, 'update <id>', 'Change a device. What is not given stays', 'device update plug --topic kitchen'),
  )
    .option('--no-profile', 'remove its topic profile')
    .action(async (id: string, options: CommonOptions & IdentityChoices) => {
      const { key, thumbprint, caSigned, authority, profile, topic } = options;
      if ((key ?? thumbprint ?? caSigned ?? authority ?? profile ?? topic) === undefined)
        throw new TidegateError(
          'input.invalid',
          'No option says what to change.',
          'See `tidegate device update --help`.',
        );
      const hub = hubFor(options);
      const { topicProfile, etag } = await hub.get<Identity>(address(id));
      await showAccess(hub, await update(hub, id, identityOf(options, topicProfile), etag), options);
    });

  verb(device, 'token <id>', 'Print a SAS token, to use as the MQTT password', 'device token dev1 --ttl 31536000')
    .option('--ttl <seconds>', 'how long it is valid', numberFrom(1, 100 * 365 * DAY_SECONDS), DAY_SECONDS)
    .action(async (id: string, options: CommonOptions & { ttl: number }) => {
      const hub = hubFor(options);
      say(deviceToken(await hub.get(address(id)), await hub.address(), options.ttl));
    });

  query(
    device,
    'certificate <id>',
    "Make a self-signed certificate for trials, which takes the place of the device's keys",
    'device certificate dev2 --out certs',
  )
    .option('--out <dir>', 'the folder for the certificate and its key', '.')
    .action(async (id: string, options: CommonOptions & { out: string }) => {
      const hub = hubFor(options);
      const { identity, files } = await certify(hub, id, options.out);
      await showAccess(hub, identity, options, files);
    });

  query(device, 'invoke', 'Call a direct method, and print the answer', `device invoke dev1 reboot '{"delay":5}'`)
    .argument('<id>')
    .argument('<method>')
    .argument('[payload]', 'JSON', jsonValue)
    .option('--timeout <seconds>', 'how long to wait for the answer', numberFrom(5, 300), 30)
    .option('--wait <seconds>', 'how long to wait for a device that is offline', numberFrom(0, 300), 0)
    .action((id: string, method: string, payload: unknown, options: InvokeOptions) =>
      invoke(hubFor(options), id, method, payload, options),
    );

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
      // New keys would silently take the place of a certificate.
      keyOf(await hub.get(address(id)));
      const symmetricKey = { primaryKey: generateKey(), secondaryKey: generateKey() };
      await showAccess(hub, await update(hub, id, { authentication: { symmetricKey } }), options);
    },
  );

  withTextOptions(
    query(
      device,
      'import <file>',
      "Create or update the devices in Azure's registry export, or in a CSV list",
      'device import devices.txt',
    ),
  )
    .option('--authority <name>', 'the CA of the CA-signed devices for which the file names none')
    .action((file: string, options: ImportOptions) => importRegistry(hubFor(options), file, options));

  verb(
    device,
    'export [file]',
    "Write all devices, keys, modules and twins in Azure's format",
    'device export devices.txt',
  ).action((file: string | undefined, options: CommonOptions) => exportRegistry(hubFor(options), file));

  verb(
    device,
    'delete <id>',
    'Delete a device with its modules and commands. Its events stay',
    'device delete dev2',
  ).action(async (id: string, options: CommonOptions) => {
    await hubFor(options).call('DELETE', address(id));
    say(`Deleted ${id.includes('/') ? 'module' : 'device'} ${id}.`);
  });
}

async function showDevice(id: string, options: CommonOptions): Promise<void> {
  const hub = hubFor(options);
  const identity = await hub.get<Identity>(address(id));
  const { subscriptions, disconnects } = await hub.get<ConnectionView>(
    `${identityRoute('/api/devices', id)}/connection`,
  );
  const children = identity.moduleId ? [] : await hub.get<Identity[]>(`${address(id)}/modules`);
  const modules = children.map(({ moduleId }) => moduleId);
  const connectionString = deviceConnectionString(identity, await hub.address());
  const { status, connectionState, cloudToDeviceMessageCount: pending, topicProfile } = identity;
  show(options, { ...identity, modules, connectionString, subscriptions, disconnects }, () =>
    [
      fields({
        [identity.moduleId ? 'Module' : 'Device']: id,
        Status: status,
        Connection: connectionState,
        'Pending commands': pending,
        ...proofFields(identity),
        'Connection string': connectionString,
        ...(topicProfile && { 'Topic profile': topicProfile }),
        ...(modules.length > 0 && { Modules: modules.join(', ') }),
      }),
      table(disconnects, 'No connection has ended or been refused.', {
        ended: ({ at }) => new Date(at).toISOString(),
        code: ({ code }) => code,
        reason: ({ reason }) => reason,
      }),
    ].join('\n\n'),
  );
}

function proofFields({ authentication, authority }: Identity): Record<string, unknown> {
  const { type, symmetricKey, x509Thumbprint } = authentication;
  if (type === 'sas') return { Key: symmetricKey.primaryKey };
  if (type === 'certificateAuthority') return { Authority: authority ?? 'that of its first connection' };
  return { Thumbprint: Object.values(x509Thumbprint).filter(Boolean).join(', ') };
}
