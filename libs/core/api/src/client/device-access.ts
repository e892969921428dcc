import type { HubAddress, Identity } from '#core/api';
import { TidegateError } from '#core/base';
import { createSasToken, formatConnectionString } from '#core/credentials';
import { clientIdOf } from '../api-paths.js';
import { shellWord } from '../output.js';

const MQTTS_DEFAULT_PORT = 8883;

export const nameOf = ({ deviceId, moduleId }: Identity): string => clientIdOf(deviceId, moduleId);

const pathOf = (device: Identity) => `devices/${nameOf(device).replace('/', '/modules/')}`;

export function keyOf(device: Identity): string {
  const key = device.authentication.symmetricKey.primaryKey;
  if (key) return key;
  throw new TidegateError(
    'device.conflict',
    `${nameOf(device)} connects with an X.509 certificate, so it has no key and takes no token.`,
    `To give it a key in place of that, run \`tidegate device update ${shellWord(nameOf(device))} --key KEY\`.`,
  );
}

export const userName = (device: Identity, { host }: HubAddress): string =>
  `${host}/${nameOf(device)}/?api-version=2021-04-12`;

export const deviceToken = (device: Identity, { host }: HubAddress, ttlSeconds: number): string =>
  createSasToken({
    resource: `${host}/${pathOf(device)}`,
    key: keyOf(device),
    expiresAtMs: Date.now() + ttlSeconds * 1000,
  });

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

export interface CertificateFiles {
  readonly certificateFile: string;
  readonly keyFile: string;
}

/** With no CA file, the system's own authorities are trusted. */
export function publishCommand(
  device: Identity,
  hub: HubAddress,
  caFile: string | undefined,
  proof: { readonly token: string } | CertificateFiles,
): string {
  const words = [
    ['mosquitto_pub', '-h', hub.host, '-p', String(hub.ports.mqtts)],
    caFile ? ['--cafile', caFile] : ['--tls-use-os-certs'],
    ['-i', nameOf(device), '-u', userName(device, hub)],
    'token' in proof ? ['-P', proof.token] : ['--cert', proof.certificateFile, '--key', proof.keyFile],
    ['-q', '1', '-t', `${pathOf(device)}/messages/events/`, '-m', '{"Data":25}'],
  ];
  return words.flat().map(shellWord).join(' ');
}
