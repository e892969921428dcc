// One rule's state for one device. It has no clock: events and timers bring their times.
import type { Period } from '#devices/registry';

/** After an outage, decoders get this long to come to a device's next message. */
const CATCH_UP_MS = 30_000;

/** Says why an excursion began, and how far it has gone. */
export interface Evidence {
  readonly values: Readonly<Record<string, unknown>>;
  /** It is there if the condition compares a reading with a limit. */
  readonly measure?: { readonly field: string; readonly sign: 1 | -1; readonly limit: number; readonly peak: number };
}

/** A device with which all is well has none. Under a rule of silence, each event makes it pending anew. */
export type Watch =
  | {
      readonly kind: 'pending';
      readonly sinceMs: number;
      readonly evidence?: Evidence | undefined;
      readonly isOfHistory?: boolean;
    }
  | {
      readonly kind: 'active';
      readonly sinceMs: number;
      readonly evidence?: Evidence | undefined;
      readonly raisedMs: number;
      /** This is set while the alarm waits out its off delay. */
      readonly wellSinceMs?: number | undefined;
      /** It stems from history, and no live event has confirmed it. */
      readonly isOfHistory: boolean;
    };

export interface Timing {
  readonly raiseAfterMs: number;
  readonly clearAfterMs: number;
  readonly isSilence: boolean;
}

/** What an event says. A condition that is NULL gives undefined. */
export interface Reading {
  readonly atMs: number;
  readonly isHistory: boolean;
  readonly isBad: boolean | undefined;
  /** Whether it meets the condition for clearing. */
  readonly isWell: boolean | undefined;
  /** Gives the evidence with this event's reading in it. It is called only for a bad event. */
  evidenceAfter(before: Evidence | undefined): Evidence;
}

export function afterReading(watch: Watch | undefined, reading: Reading): Watch | undefined {
  const { atMs, isBad, isWell } = reading;
  if (isBad) {
    const evidence = reading.evidenceAfter(watch?.evidence);
    if (!watch) return { kind: 'pending', sinceMs: atMs, evidence, isOfHistory: reading.isHistory };
    const isOfHistory = watch.isOfHistory === true && reading.isHistory;
    const isSame = evidence === watch.evidence && isOfHistory === watch.isOfHistory;
    if (watch.kind === 'pending') return isSame ? watch : { ...watch, evidence, isOfHistory };
    return isSame && watch.wellSinceMs === undefined
      ? watch
      : { ...watch, evidence, wellSinceMs: undefined, isOfHistory };
  }
  if (watch?.kind !== 'active') return isBad === false ? undefined : watch;
  if (isWell === undefined || isWell === (watch.wellSinceMs !== undefined)) return watch;
  return { ...watch, wellSinceMs: isWell ? Math.max(atMs, watch.raisedMs) : undefined };
}

export const afterHearing = (watch: Watch | undefined, atMs: number): Watch => ({
  kind: 'pending',
  sinceMs: watch && watch.sinceMs > atMs ? watch.sinceMs : atMs,
});

/** Gives when its timer goes off, if the hub is up all the time. */
export function dueMsOf(watch: Watch | undefined, timing: Timing): number {
  if (watch?.kind === 'pending') return watch.sinceMs + timing.raiseAfterMs;
  return (watch?.wellSinceMs ?? Infinity) + timing.clearAfterMs;
}

export const afterTimer = (watch: Watch, atMs: number, isHistory: boolean): Watch | undefined =>
  watch.kind === 'pending'
    ? { ...watch, kind: 'active', raisedMs: atMs, isOfHistory: watch.isOfHistory ?? isHistory }
    : undefined;

/**
 * Gives when a silence has lasted long enough. An outage may have cost the device its report, so the wait begins again
 * after each. Twice the limit in all is enough too, or a hub that restarts often would never raise the alarm.
 */
export function silenceEndMs(sinceMs: number, limitMs: number, uptime: readonly Period[]): number {
  let leftMs = 2 * limitMs;
  for (const period of uptime) {
    const startMs = Math.max(sinceMs, period.sinceMs);
    const endMs = startMs + Math.min(limitMs, leftMs);
    if (endMs <= period.untilMs) return endMs;
    leftMs -= Math.max(0, period.untilMs - startMs);
  }
  return Infinity;
}

/** Gives when a decoder that lags so much will have written all of a device's messages that arrived by `atMs`. */
export function decodedByMs(atMs: number, lagMs: number, uptime: readonly Period[]): number {
  const period = uptime.find(({ untilMs }) => untilMs >= atMs + lagMs);
  return period ? Math.max(atMs + lagMs, period.sinceMs + CATCH_UP_MS) : Infinity;
}
