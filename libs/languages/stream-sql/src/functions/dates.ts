import { DAY_MS } from '#core/base';
import { toDateTime, toInteger } from '../values/convert.js';
import { DataError } from '../values/data-error.js';
import { DateTime, TICKS_A_MS } from '../values/date-time.js';
import { DAY, UNIT_LENGTHS, type DatePart } from '../values/units.js';
import { integer, type Numeric, type Present } from '../values/value.js';
import { scalar, toWhole } from './arguments.js';
import type { ScalarFunction } from './scalar-function.js';

const WEEK_MS = 7 * DAY_MS;
/** 1970 began on a Thursday. */
const FIRST_SUNDAY_MS = 3 * DAY_MS;
const MONTHS_IN: Partial<Record<DatePart, number>> = { year: 12, quarter: 3, month: 1 };
const NAMES: Partial<Record<DatePart, readonly string[]>> = {
  month: 'January February March April May June July August September October November December'.split(' '),
  weekday: 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' '),
};

/** As in T-SQL, `dayofyear` and `weekday` count days. */
const lengthMs = (part: DatePart) => (part === 'week' ? WEEK_MS : (UNIT_LENGTHS[part] ?? DAY) / 1000);
/** Months count from 0. Unlike `Date.UTC`, this does not take the year 50 for 1950. */
const midnightMs = (year: number, month: number, day: number) => new Date(0).setUTCFullYear(year, month, day);
const microsInMs = ({ ticks }: DateTime) => Math.floor(ticks / 10);

function addMonths(ms: number, months: number): number {
  const date = new Date(ms);
  const year = date.getUTCFullYear();
  const month = date.getUTCMonth() + months;
  const dayMs = Math.min(midnightMs(year, month, date.getUTCDate()), midnightMs(year, month + 1, 0));
  return dayMs + ms - Math.floor(ms / DAY_MS) * DAY_MS;
}

/** These parts are counted on a zone's clocks, and shorter ones by the time that passes. */
const isOfCalendar = (part: DatePart) => lengthMs(part) >= DAY_MS;

function add(part: DatePart, count: number | bigint, time: DateTime): DateTime {
  const { zone, wall } = time;
  if (!zone || !isOfCalendar(part) || count === 0) return addInUtc(part, count, time).inZone(zone);
  return new DateTime(zone.instantOf(addInUtc(part, count, wall).ms), time.ticks).inZone(zone);
}

function addInUtc(part: DatePart, count: number | bigint, { ms, ticks }: DateTime): DateTime {
  const months = MONTHS_IN[part];
  if (months) return new DateTime(addMonths(ms, Number(count) * months), ticks);
  if (part !== 'microsecond') return new DateTime(ms + Number(count) * lengthMs(part), ticks);
  const sum = ticks + Number(BigInt(count) % 1000n) * 10;
  const carried = Math.floor(sum / TICKS_A_MS);
  return new DateTime(ms + Number(BigInt(count) / 1000n) + carried, sum - carried * TICKS_A_MS);
}

/** Numbers the years, weeks or hours, so that a difference is the count of boundaries crossed. */
function ordinal(part: DatePart, ms: number): number {
  const months = MONTHS_IN[part];
  if (!months) return Math.floor((part === 'week' ? ms - FIRST_SUNDAY_MS : ms) / lengthMs(part));
  const date = new Date(ms);
  return Math.floor((date.getUTCFullYear() * 12 + date.getUTCMonth()) / months);
}

function difference(part: DatePart, from: DateTime, to: DateTime): Numeric {
  if (part === 'microsecond')
    return integer(BigInt(to.ms - from.ms) * 1000n + BigInt(microsInMs(to) - microsInMs(from)));
  const zone = from.zone ?? to.zone;
  const startMs = from.inZone(zone).wall.ms;
  const endMs = isOfCalendar(part) ? to.inZone(zone).wall.ms : startMs + to.ms - from.ms;
  return ordinal(part, endMs) - ordinal(part, startMs);
}

function partOf(part: DatePart, { wall: time }: DateTime): number {
  const date = new Date(time.ms);
  switch (part) {
    case 'year':
      return date.getUTCFullYear();
    case 'quarter':
    case 'month':
    case 'week':
    case 'dayofyear':
      return ordinal(part, time.ms) - ordinal(part, midnightMs(date.getUTCFullYear(), 0, 1)) + 1;
    case 'weekday':
      return date.getUTCDay() + 1;
    case 'day':
      return date.getUTCDate();
    case 'hour':
      return date.getUTCHours();
    case 'minute':
      return date.getUTCMinutes();
    case 'second':
      return date.getUTCSeconds();
    case 'millisecond':
      return date.getUTCMilliseconds();
    case 'microsecond':
      return date.getUTCMilliseconds() * 1000 + microsInMs(time);
  }
}

function fromParts(parts: readonly number[]): DateTime {
  const [year = 0, month = 0, day = 0, hour = 0, minute, second, millisecond] = parts;
  const time = new DateTime(new Date(midnightMs(year, month - 1, day)).setUTCHours(hour, minute, second, millisecond));
  // `Date` carries a part that is out of range into the next.
  const order = ['year', 'month', 'day', 'hour', 'minute', 'second', 'millisecond'] as const;
  if (order.every((part, index) => partOf(part, time) === parts[index])) return time;
  throw new DataError(`No datetime has the parts ${parts.join(', ')}.`);
}

const WITH_DATE_PART = [
  scalar('DATEADD', 2, ([count, time], { part, locale }) => add(part, toInteger(count), toDateTime(time, locale))),
  scalar('DATEDIFF', 2, ([from, to], { part, locale }) =>
    difference(part, toDateTime(from, locale), toDateTime(to, locale)),
  ),
  scalar('DATEPART', 1, ([time], { part, locale }) => partOf(part, toDateTime(time, locale))),
  scalar('DATENAME', 1, ([time], { part, locale }) => {
    const number = partOf(part, toDateTime(time, locale));
    return NAMES[part]?.[number - 1] ?? `${number}`;
  }),
];

export const DATE_FUNCTIONS: readonly ScalarFunction[] = [
  ...WITH_DATE_PART.map((dated) => ({ ...dated, takesDatePart: true as const })),
  ...(['day', 'month', 'year'] as const).map((part) =>
    scalar(part.toUpperCase(), 1, ([time], { locale }) => partOf(part, toDateTime(time, locale))),
  ),
  scalar('DATETIMEFROMPARTS', 7, (parts: Present[]) => fromParts(parts.map(toWhole))),
];
