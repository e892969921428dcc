import type { HubAddress, HubLimits } from '#core/api';
import { primaryHost } from '#core/credentials';
import type { Settings } from './settings.js';

const PORTS = ['mqtt', 'mqtts', 'http', 'https', 'amqps', 'kafka', 'ingestion', 'dataset'] as const;

export function hubAddress(settings: Settings): HubAddress {
  const ports = Object.fromEntries(PORTS.map((name) => [name, settings[`${name}Port`]]));
  return { host: primaryHost(settings.host), ports: ports as HubAddress['ports'] };
}

export function hubLimits({ maxHttpBodyBytes, maxRequestEvents, maxMessageBytes, maxJsonDepth }: Settings): HubLimits {
  return { maxHttpBodyBytes, maxRequestEvents, maxMessageBytes, maxJsonDepth };
}
