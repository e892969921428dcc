import { authorityOf } from './hosts.js';

/** This is the built-in policy, which has every permission. */
export const OWNER_POLICY = 'iothubowner';

/** This is the Postgres role that can read data sets and nothing else. */
export const READER_USER = 'tidegate_reader';

type Part =
  'HostName' | 'DeviceId' | 'ModuleId' | 'SharedAccessKeyName' | 'SharedAccessKey' | 'x509' | 'GatewayHostName';
type ConnectionString = Partial<Record<Part, string>>;

export function formatConnectionString(parts: ConnectionString): string {
  return Object.entries(parts)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}=${value}`)
    .join(';');
}

/** Gives what IoT Hub calls its "Event Hub-compatible endpoint". `EntityPath` is a stream's name. */
export const eventHubsConnectionString = (
  { host, ports }: { host: string; ports: { amqps: number } },
  policy: string,
  key: string,
): string =>
  `Endpoint=sb://${authorityOf(host, ports.amqps)}/;SharedAccessKeyName=${policy};SharedAccessKey=${key};EntityPath=telemetry`;

export function parseConnectionString(text: string): ConnectionString {
  return Object.fromEntries(text.split(';').map((part) => part.trim().split(/=(.*)/s, 2))) as ConnectionString;
}
