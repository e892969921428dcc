import { TidegateError, type JsonObject } from '#core/base';
import { formatConnectionString } from '#core/credentials';
import { clientIdOf } from '../client-ids.js';
import type { Identity } from '../views/devices.js';
import type { HubAddress } from '../views/hub.js';

const MQTTS_DEFAULT_PORT = 8883;

export const nameOfIdentity = ({ deviceId, moduleId }: Identity): string => clientIdOf(deviceId, moduleId);

export const devicePath = (device: Identity): string => `devices/${nameOfIdentity(device).replace('/', '/modules/')}`;

export function keyOf(device: Identity): string {
  const key = device.authentication.symmetricKey.primaryKey;
  if (key) return key;
  throw new TidegateError(
    'device.conflict',
    `${nameOfIdentity(device)} connects with an X.509 certificate, so it has no key and takes no token.`,
    'Give it a key in place of that.',
    { member: 'key', subject: nameOfIdentity(device) },
  );
}

export const mqttUserName = (device: Identity, { host }: HubAddress): string =>
  `${host}/${nameOfIdentity(device)}/?api-version=2021-04-12`;

export function deviceConnectionString(device: Identity, { host, ports }: HubAddress): string {
  const GatewayHostName = ports.mqtts === MQTTS_DEFAULT_PORT ? undefined : `${host}:${ports.mqtts}`;
  return formatConnectionString({
    HostName: host,
    DeviceId: device.deviceId,
    ModuleId: device.moduleId,
    ...(device.authentication.type === 'sas' ? { SharedAccessKey: keyOf(device) } : { x509: 'true' }),
    GatewayHostName,
  });
}

/** Takes from a section of a twin what a hub has added to it. */
export const twinMembers = ({ $metadata, $version, ...members }: JsonObject): JsonObject => members;
