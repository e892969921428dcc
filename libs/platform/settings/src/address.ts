import { primaryHost } from '#core/credentials';
import type { Settings } from './settings.js';

const PORTS = ['mqtt', 'mqtts', 'http', 'https', 'amqps', 'kafka', 'ingestion', 'dataset'] as const;

/** Where clients find the hub. */
export interface HubAddress {
  readonly host: string;
  readonly ports: Readonly<Record<(typeof PORTS)[number], number>>;
}

export function hubAddress(settings: Settings): HubAddress {
  const ports = Object.fromEntries(PORTS.map((name) => [name, settings[`${name}Port`]]));
  return { host: primaryHost(settings.host), ports: ports as HubAddress['ports'] };
}

/** What a client must know to cut a file into requests. */
export type HubLimits = Pick<Settings, 'maxHttpBodyBytes' | 'maxRequestEvents' | 'maxMessageBytes' | 'maxJsonDepth'>;

export function hubLimits({ maxHttpBodyBytes, maxRequestEvents, maxMessageBytes, maxJsonDepth }: Settings): HubLimits {
  return { maxHttpBodyBytes, maxRequestEvents, maxMessageBytes, maxJsonDepth };
}
