import { Zone } from '#time-zones';
import type { Definition, EpochUnit } from './definition.js';
import { Refusal } from './refusal.js';

const ISO =
  /^(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(Z|UTC|GMT|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)?)?$/i;
/** In UTC, to the microsecond at most, and on a day that every year has. */
const USUAL =
  /^[1-9]\d{3}-(?!02-(?:29|3)|(?:0[469]|11)-31)(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6})?Z$/;
const DAYS_IN_MONTH = [0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
const [FIRST_MS, LAST_MS] = [Date.parse('0001-01-01T00:00:00Z'), Date.parse('9999-12-31T23:59:59Z')];
const DIGITS_BELOW_A_SECOND: Record<EpochUnit, number> = {
  seconds: 0,
  milliseconds: 3,
  microseconds: 6,
  nanoseconds: 9,
};
const OUT_OF_RANGE = new Refusal('Expected a time in the years 1 to 9999.');

export interface IsoParts {
  readonly date: string;
  /** `HH:MM:SS`, if the text has a time of day. */
  readonly time: string | undefined;
  readonly fraction: string;
  readonly zone: string | undefined;
}

/** Nothing, unless the text is a day or a time that the calendar has. */
export function isoParts(text: string): IsoParts | undefined {
  const match = ISO.exec(text);
  if (!match) return undefined;
  const [, year, month, day, hour, minute, second = '00', fraction = '', zone] = match;
  const [y, m, d] = [Number(year), Number(month), Number(day)];
  const isLeapYear = y % 4 === 0 && (y % 100 !== 0 || y % 400 === 0);
  if (y < 1 || d < 1 || d > (DAYS_IN_MONTH[m] ?? 0) || (m === 2 && d === 29 && !isLeapYear)) return undefined;
  if (Number(hour) > 23 || Number(minute) > 59 || Number(second) > 60) return undefined;
  return { date: text.slice(0, 10), time: hour && `${hour}:${minute}:${second}`, fraction, zone };
}

/** As `Clock` spells it, without taking it apart. Nothing, unless it is written as most programs write a time. */
export function usualTime(text: string): string | undefined {
  if (!USUAL.test(text)) return undefined;
  return text.endsWith('0Z') ? spell(text.slice(0, 19), text.slice(20, -1)) : text;
}

/** Turns times into UTC with one spelling, such as `2030-01-31T08:00:00.25Z`. Digits below a microsecond are cut. */
export class Clock {
  readonly #zone: Zone | undefined;
  readonly #epochUnit: EpochUnit | undefined;

  constructor({ timeZone, epochUnit }: Pick<Definition, 'timeZone' | 'epochUnit'> = {}) {
    this.#zone = timeZone === undefined ? undefined : new Zone(timeZone);
    this.#epochUnit = epochUnit;
  }

  fromParts({ date, time = '00:00:00', fraction, zone }: IsoParts): string | Refusal {
    const isLeapSecond = time.endsWith('60');
    if (zone === 'Z' && !isLeapSecond) return spell(`${date}T${time}`, fraction);
    const wallMs = Date.parse(`${date}T${time.slice(0, 5)}Z`) + Number(time.slice(6)) * 1000;
    if (zone !== undefined) return spellInstant(wallMs - offsetMs(zone), fraction);

    const local = `${date} ${time}`;
    if (!this.#zone) return new Refusal(`${local} states no zone. Add Z or an offset, or set timeZone (--time-zone).`);
    const [first, second] = this.#zone.instantsOf(wallMs);
    if (first === undefined) return new Refusal(`${local} does not exist in ${this.#zone.name}: the clocks skip it.`);
    if (second !== undefined) return new Refusal(`${local} occurs twice in ${this.#zone.name}. Add its offset.`);
    return spellInstant(first, fraction);
  }

  /** `count` is as `plainDecimal` spells it. */
  fromEpoch(count: string): string | Refusal {
    if (!this.#epochUnit)
      return new Refusal("A number is a time only by the definition's epochUnit, which is not set.");
    const [whole, fraction = ''] = count.split('.');
    const nanoseconds = BigInt(whole + fraction.padEnd(9, '0').slice(0, 9 - DIGITS_BELOW_A_SECOND[this.#epochUnit]));
    const belowASecond = ((nanoseconds % 10n ** 9n) + 10n ** 9n) % 10n ** 9n;
    return spellInstant(Number((nanoseconds - belowASecond) / 10n ** 6n), String(belowASecond).padStart(9, '0'));
  }
}

function offsetMs(zone: string): number {
  const [, sign, hours = 0, minutes = 0] = /^([+-])(\d\d):?(\d\d)?/.exec(zone) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
}

const spellInstant = (ms: number, fraction: string) =>
  ms >= FIRST_MS && ms <= LAST_MS ? spell(new Date(ms).toISOString().slice(0, 19), fraction) : OUT_OF_RANGE;

function spell(seconds: string, fraction: string): string {
  let digits = Math.min(6, fraction.length);
  while (fraction[digits - 1] === '0') digits--;
  return digits === 0 ? `${seconds}Z` : `${seconds}.${fraction.slice(0, digits)}Z`;
}
