import { isoParts, wallMsOf, type Zone } from '#core/base';
import { DataError } from './data-error.js';

const FIRST_MS = Date.parse('0001-01-01T00:00:00Z');
const END_MS = Date.parse('+010000-01-01T00:00:00Z');
export const TICKS_A_MS = 10_000;
const TICK_DIGITS = 7;
const MINUTE_MS = 60_000;

/** Rows that follow each other mostly share their second. */
const spelt = { second: NaN, text: '' };

/** This is an instant, to 100 ns. */
export class DateTime {
  /** `micros` is as an event's time is kept. */
  static fromMicros(micros: number): DateTime {
    const ms = Math.floor(micros / 1000);
    return new DateTime(ms, (micros - ms * 1000) * 10);
  }

  constructor(
    /** It counts from 1970, in UTC. */
    readonly ms: number,
    /** They run from 0 to 9,999. */
    readonly ticks = 0,
  ) {
    if (!(ms >= FIRST_MS && ms < END_MS)) throw new DataError('A datetime lies outside the years 1 to 9999.');
  }

  /** Its parts and its text are those of this zone's clocks, or else of UTC. */
  get zone(): Zone | undefined {
    return undefined;
  }

  /** Gives the same instant. */
  inZone(zone: Zone | undefined): DateTime {
    return zone ? new ZonedDateTime(this, zone) : this.zone ? new DateTime(this.ms, this.ticks) : this;
  }

  /** This is what its clocks show, as if that were UTC. */
  get wall(): DateTime {
    return this;
  }

  /** It is rounded up, since a window holds its end and not its start. */
  get micros(): number {
    return this.ms * 1000 + Math.ceil(this.ticks / 10);
  }

  toString(): string {
    const second = Math.floor(this.ms / 1000);
    if (second !== spelt.second) Object.assign(spelt, { second, text: new Date(this.ms).toISOString().slice(0, 20) });
    return `${spelt.text}${String((this.ms - second * 1000) * TICKS_A_MS + this.ticks).padStart(TICK_DIGITS, '0')}Z`;
  }
}

class ZonedDateTime extends DateTime {
  readonly #zone: Zone;
  readonly #wall: DateTime;

  constructor({ ms, ticks }: DateTime, zone: Zone) {
    super(ms, ticks);
    this.#zone = zone;
    // ISO 8601 cannot spell the seconds that offsets had a century ago.
    this.#wall = new DateTime(ms + Math.round((zone.wallOf(ms) - ms) / MINUTE_MS) * MINUTE_MS, ticks);
  }

  override get zone(): Zone {
    return this.#zone;
  }

  override get wall(): DateTime {
    return this.#wall;
  }

  override toString(): string {
    const offsetMs = this.#wall.ms - this.ms;
    const offset = (offsetMs < 0 ? '-' : '+') + new Date(Math.abs(offsetMs)).toISOString().slice(11, 16);
    return this.#wall.toString().replace('Z', offset);
  }
}

const MINUTE = /^\d{4}-\d\d-\d\d[T ](?:[01]\d|2[0-3]):\d\d$/;
const MINUTE_LENGTH = 16;
/** Stays below 0 in a number of two digits. */
const NO_DIGIT = -100;

function digitAt(text: string, at: number): number {
  const digit = at < text.length ? text.charCodeAt(at) - 0x30 : NO_DIGIT;
  return digit >= 0 && digit <= 9 ? digit : NO_DIGIT;
}

/** Events mostly share their minute with the one before, and reading it costs more than all the rest. */
const last = { codes: new Int32Array(MINUTE_LENGTH).fill(-1), ms: NaN };

/** Gives what clocks show at the text's first minute, or NaN unless that is written as `2030-01-31T08:15`. */
export function minuteMs(whole: string): number {
  let same = 0;
  while (same < MINUTE_LENGTH && whole.charCodeAt(same) === last.codes[same]) same++;
  if (same === MINUTE_LENGTH) return last.ms;
  const text = whole.slice(0, MINUTE_LENGTH);
  const parts = MINUTE.test(text) ? isoParts(text) : undefined;
  if (!parts) return NaN;
  for (let at = 0; at < MINUTE_LENGTH; at++) last.codes[at] = text.charCodeAt(at);
  return (last.ms = wallMsOf(parts));
}

/** This is what it takes to read a time that states no zone. */
export interface LocalTimes {
  /** Without it, such a time is in UTC. */
  readonly zone?: Zone;
  /** This is the arrival of the event in hand. It settles a time around a change of the clocks. */
  readonly arrivalMs?: number;
}

/** Reads ISO 8601 in any of its forms, or gives nothing. */
export function parseDateTime(text: string, local: LocalTimes = {}): DateTime | undefined {
  const usual = usualTime(text, local);
  if (usual) return usual;
  const parts = isoParts(text);
  if (!parts) return undefined;
  const wallMs = wallMsOf(parts);
  const ms = parts.offsetMs === undefined ? localInstant(text, wallMs, local) : wallMs - parts.offsetMs;
  return withTicks(ms, Number(parts.fraction.slice(0, TICK_DIGITS).padEnd(TICK_DIGITS, '0')));
}

/** Works as `parseDateTime` does, but gives nothing for text that is as likely a code, such as `2030-01`. */
export function evidentDateTime(text: string, local: LocalTimes): DateTime | undefined {
  return usualTime(text, local) ?? (isoParts(text)?.mayBeCode === false ? parseDateTime(text, local) : undefined);
}

/** This is a shorter way for a time that is written as most programs write one. */
function usualTime(text: string, local: LocalTimes): DateTime | undefined {
  const seconds = digitAt(text, MINUTE_LENGTH + 1) * 10 + digitAt(text, MINUTE_LENGTH + 2);
  if (seconds < 0 || seconds > 60 || text[MINUTE_LENGTH] !== ':') return undefined;
  const wallMs = minuteMs(text) + seconds * 1000;
  if (Number.isNaN(wallMs)) return undefined;
  let at = MINUTE_LENGTH + 3;
  let ticks = 0;
  if (digitAt(text, at + 1) >= 0 && text[at] === '.') {
    for (let weight = 1_000_000, digit; (digit = digitAt(text, ++at)) >= 0; weight = (weight / 10) | 0)
      ticks += digit * weight;
  }
  if (at === text.length) return withTicks(localInstant(text, wallMs, local), ticks);
  const offsetMs = at === text.length - 1 && text[at] === 'Z' ? 0 : offsetOf(text.slice(at));
  return offsetMs === undefined ? undefined : withTicks(wallMs - offsetMs, ticks);
}

/** Events mostly share their offset too. */
const lastOffset: { text: string; ms: number | undefined } = { text: 'Z', ms: 0 };

function offsetOf(text: string): number | undefined {
  if (text !== lastOffset.text) {
    const ms = /^[+-]/.test(text) ? isoParts(`1970-01-01T00:00:00${text}`)?.offsetMs : undefined;
    Object.assign(lastOffset, { text, ms });
  }
  return lastOffset.ms;
}

const withTicks = (ms: number, ticks: number) => new DateTime(ms + Math.floor(ticks / TICKS_A_MS), ticks % TICKS_A_MS);

function localInstant(text: string, wallMs: number, { zone, arrivalMs }: LocalTimes): number {
  if (!zone) return wallMs;
  const ms = zone.instantMeant(wallMs, arrivalMs);
  if (ms === undefined) throw new DataError(`${text} ${zone.doubtAbout(wallMs)}`);
  return ms;
}
