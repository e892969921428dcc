import { isJsonObject, type JsonObject } from '#core/base';
import { MAX_RELAYS, relayName, type Dialect, type RelayState } from './dialect.js';
import { shelly } from './shelly.js';
import { tasmota } from './tasmota.js';

const DIALECTS = new Map(Object.entries({ tasmota, shelly }));

/** Only a device with a built-in topic profile has one. */
export const dialectOf = (
  deviceId: string,
  profile: { readonly name?: string | undefined; readonly topic?: string | undefined } | null | undefined,
): Dialect | undefined => DIALECTS.get(profile?.name ?? '')?.(profile?.topic ?? deviceId);

export interface ReportedRelay {
  readonly relay: number;
  readonly state: RelayState;
  /** This is when the hub learned of it, in ISO 8601. */
  readonly since: string | undefined;
}

/** Lists the relays among a twin's reported properties. */
export function relaysIn(reported: JsonObject): ReportedRelay[] {
  const metadata = isJsonObject(reported.$metadata) ? reported.$metadata : {};
  return Array.from({ length: MAX_RELAYS }, (_, index) => index + 1).flatMap((relay) => {
    const state = reported[relayName(relay)];
    const since = (metadata[relayName(relay)] as { $lastUpdated?: string } | undefined)?.$lastUpdated;
    return state === 'on' || state === 'off' ? [{ relay, state, since }] : [];
  });
}
