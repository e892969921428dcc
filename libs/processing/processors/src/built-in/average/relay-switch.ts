// What the rule does about one relay, as pure decisions.
import { dialectOf, relayName, type RelayState } from '#core/device-model';
import type { Plug } from './plugs.js';
import type { AverageSettings } from './settings.js';

const USUAL_TTL_SECONDS = 3600;

/** This is stored for each target. */
export interface RelaySwitch {
  readonly relay: number;
  readonly wanted: RelayState;
  /** This is the arrival of the last reading that asked for it, or a little earlier. */
  readonly askedMs: number;
  /** Says which sensor and field asked, and in which direction. */
  readonly basis: string;
  readonly sentMs: number;
  /** The plug had this connection at the last command. After a restart it may be in another state, and not say so. */
  readonly connection: number | null;
  /** It is null while the plug is known to agree. */
  readonly doubtedSinceMs: number | null;
  readonly isRaised: boolean;
}

export interface Decision {
  readonly next: RelaySwitch;
  readonly sends: boolean;
  /** Says why it does not agree, if it does not. */
  readonly fault?: string;
}

function faultOf({ relay, wanted, connection }: RelaySwitch, plug: Plug | undefined): string | undefined {
  if (!plug) return 'the device is not registered';
  if (!dialectOf(plug.id, plug.profile)) return 'the device has neither the profile tasmota nor shelly';
  if (plug.connection === null) return 'the device is not connected';
  const state = plug.reported[relayName(relay)];
  if (state !== 'on' && state !== 'off') return 'the device has never reported it';
  if (state !== wanted) return `the device reports ${state}`;
  return plug.connection === connection ? undefined : 'the device has connected anew';
}

/** The readings ask for another state. The command always goes, since an earlier one may still be on its way. */
export function turn(
  before: RelaySwitch | undefined,
  wish: Pick<RelaySwitch, 'relay' | 'wanted' | 'askedMs' | 'basis'>,
  plug: Plug | undefined,
  nowMs: number,
): RelaySwitch {
  const doubtedSinceMs = (before && faultOf(before, plug) ? before.doubtedSinceMs : null) ?? nowMs;
  const connection = plug?.connection ?? null;
  return { ...wish, sentMs: nowMs, connection, doubtedSinceMs, isRaised: before?.isRaised ?? false };
}

/** Once people have been told, it sends less often. A reading that has outlived its command switches nothing. */
export function check(
  before: RelaySwitch,
  plug: Plug | undefined,
  settings: Pick<AverageSettings, 'alarmSeconds' | 'repeatSeconds' | 'ttlSeconds'>,
  nowMs: number,
): Decision {
  const { alarmSeconds, repeatSeconds, ttlSeconds = USUAL_TTL_SECONDS } = settings;
  const fault = faultOf(before, plug);
  if (!fault) return { next: { ...before, doubtedSinceMs: null, isRaised: false }, sends: false };
  const doubtedSinceMs = before.doubtedSinceMs ?? nowMs;
  const connection = plug?.connection ?? null;
  const isDue = !before.isRaised || connection !== before.connection || nowMs - before.sentMs >= repeatSeconds * 1000;
  const isRaised = before.isRaised || nowMs - doubtedSinceMs >= alarmSeconds * 1000;
  const sends = isDue && nowMs - before.askedMs < ttlSeconds * 1000;
  return { next: { ...before, doubtedSinceMs, isRaised, ...(isDue && { sentMs: nowMs, connection }) }, sends, fault };
}
