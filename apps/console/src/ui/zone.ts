// The console shows and reads every time in one zone. It is the browser's, until another is chosen.
import { useSyncExternalStore } from 'react';
import { Zone } from '#core/base';

const STORAGE_KEY = 'time-zone';
const OWN = Intl.DateTimeFormat().resolvedOptions().timeZone;

export const ZONE_NAMES = [...new Set([OWN, 'UTC', ...Intl.supportedValuesOf('timeZone')])];

const listeners = new Set<() => void>();
let zone = new Zone(ZONE_NAMES.find((name) => name === localStorage.getItem(STORAGE_KEY)) ?? OWN);

export function chooseZone(name: string): void {
  zone = new Zone(name);
  localStorage.setItem(STORAGE_KEY, name);
  for (const listener of listeners) listener();
}

const subscribe = (listener: () => void) => (listeners.add(listener), () => void listeners.delete(listener));

export const useZoneName = (): string => useSyncExternalStore(subscribe, () => zone.name);

/** Gives what the zone's clocks show at an instant, as in `2030-01-31 08:00:00`. */
export const wallTime = (ms: number): string =>
  new Date(zone.wallOf(ms)).toISOString().replace('T', ' ').slice(0, -'.000Z'.length);

/** Does the same for a time in ISO 8601, and keeps every digit of its fraction. */
export const exactWallTime = (iso: string): string => wallTime(Date.parse(iso)) + (/\.\d*[1-9]/.exec(iso)?.[0] ?? '');

/** Reads what a field of the type `datetime-local` holds, and gives it in UTC. */
export const instantOf = (typed: string): string => new Date(zone.instantOf(Date.parse(`${typed}Z`))).toISOString();
