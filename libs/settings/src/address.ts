import { primaryHost } from '#credentials';
import type { Settings } from './settings.js';

/** Where clients find the hub. */
export interface HubAddress {
  readonly host: string;
  readonly ports: Readonly<Record<'mqtt' | 'mqtts' | 'http' | 'https' | 'ingestion', number>>;
}

export function hubAddress({ host, mqttPort, mqttsPort, httpPort, httpsPort, ingestionPort }: Settings): HubAddress {
  return {
    host: primaryHost(host),
    ports: { mqtt: mqttPort, mqtts: mqttsPort, http: httpPort, https: httpsPort, ingestion: ingestionPort },
  };
}
