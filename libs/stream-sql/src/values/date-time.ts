import type { Zone } from '#time-zones';
import { DataError } from './data-error.js';

const [FIRST_MS, END_MS] = [Date.parse('0001-01-01T00:00:00Z'), Date.parse('+010000-01-01T00:00:00Z')];
export const TICKS_A_MS = 10_000;

/** All the rows of a window have one time. */
const spelt = { ms: NaN, text: '' };

/** An instant, to 100 ns. */
export class DateTime {
  /** `micros` is as an event's time is kept. */
  static fromMicros(micros: number): DateTime {
    const ms = Math.floor(micros / 1000);
    return new DateTime(ms, (micros - ms * 1000) * 10);
  }

  constructor(
    /** Since 1970, in UTC. */
    readonly ms: number,
    /** From 0 to 9,999. */
    readonly ticks = 0,
  ) {
    if (!(ms >= FIRST_MS && ms < END_MS)) throw new DataError('A datetime lies outside the years 1 to 9999.');
  }

  /** Rounded up, since a window holds its end and not its start. */
  get micros(): number {
    return this.ms * 1000 + Math.ceil(this.ticks / 10);
  }

  toString(): string {
    if (this.ms !== spelt.ms) Object.assign(spelt, { ms: this.ms, text: new Date(this.ms).toISOString().slice(0, 23) });
    return `${spelt.text}${String(this.ticks).padStart(4, '0')}Z`;
  }
}

const MINUTE = /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d)?$/i;
const ZONE = /^ ?(?:Z|UTC|GMT|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)$/i;
const MINUTE_LENGTH = 16;
/** Stays below 0 in a number of two digits. */
const NO_DIGIT = -100;

function digitAt(text: string, at: number): number {
  const digit = at < text.length ? text.charCodeAt(at) - 0x30 : NO_DIGIT;
  return digit >= 0 && digit <= 9 ? digit : NO_DIGIT;
}

/** Events mostly share their minute with the one before, and reading it costs more than all the rest. */
const last = { codes: new Int32Array(MINUTE_LENGTH).fill(-1), ms: NaN };

function minuteMs(whole: string): number {
  let same = 0;
  while (same < MINUTE_LENGTH && whole.charCodeAt(same) === last.codes[same]) same++;
  if (same === MINUTE_LENGTH) return last.ms;
  const text = whole.slice(0, MINUTE_LENGTH);
  const iso = `${text.slice(0, 10)}T${text.slice(11) || '00:00'}`;
  const ms = MINUTE.test(text) ? Date.parse(`${iso}Z`) : NaN;
  // `Date` would take 30 February for a day in March.
  const exists = ms >= FIRST_MS && new Date(ms).toISOString().startsWith(iso);
  for (let at = 0; at < MINUTE_LENGTH; at++) last.codes[at] = at < text.length ? text.charCodeAt(at) : -1;
  return (last.ms = exists ? ms : NaN);
}

/** ISO 8601, or nothing. Text that states no zone is in `zone`, or else in UTC. */
export function parseDateTime(text: string, zone?: Zone): DateTime | undefined {
  let wallMs = minuteMs(text);
  let at = MINUTE_LENGTH;
  let ticks = 0;
  const seconds = digitAt(text, at + 1) * 10 + digitAt(text, at + 2);
  if (seconds >= 0 && text[at] === ':') {
    wallMs += seconds <= 60 ? seconds * 1000 : NaN;
    at += 3;
    if (digitAt(text, at + 1) >= 0 && (text[at] === '.' || text[at] === ',')) {
      for (let weight = 1_000_000, digit; (digit = digitAt(text, ++at)) >= 0; weight = (weight / 10) | 0)
        ticks += digit * weight;
    }
  }
  if (Number.isNaN(wallMs)) return undefined;
  const ms = at >= text.length ? localInstant(text, wallMs, zone) : wallMs - offsetMs(text, at);
  return Number.isNaN(ms) ? undefined : new DateTime(ms + Math.floor(ticks / TICKS_A_MS), ticks % TICKS_A_MS);
}

function offsetMs(text: string, at: number): number {
  if (at === text.length - 1 && text[at] === 'Z') return 0;
  const [found, sign, hours = 0, minutes = 0] = ZONE.exec(text.slice(at)) ?? [];
  return found ? (sign === '-' ? -60_000 : 60_000) * (Number(hours) * 60 + Number(minutes)) : NaN;
}

function localInstant(text: string, wallMs: number, zone: Zone | undefined): number {
  const instants = zone?.instantsOf(wallMs) ?? [wallMs];
  if (instants.length === 1) return instants[0]!;
  throw new DataError(
    `${text} ${instants.length ? 'occurs twice' : 'does not exist'} in ${zone!.name}. Add its offset.`,
  );
}
