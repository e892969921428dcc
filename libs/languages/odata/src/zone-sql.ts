import { didYouMean, plainText } from '#core/base';
import { invalidQuery } from './model.js';
import type { Typed } from './operators.js';

/** Postgres reads "+01:00" and "UTC+1" as west of Greenwich, and "CET" as a zone without summer time. */
const AREA_AND_PLACE = /^[a-z]+(\/[\w+-]+){1,2}$/i;

/** Browsers and Node still give these old names, which a Postgres on a recent Debian or Ubuntu lacks. */
const RENAMED = new Map(
  Object.entries({
    'africa/asmera': 'Africa/Asmara',
    'america/buenos_aires': 'America/Argentina/Buenos_Aires',
    'america/catamarca': 'America/Argentina/Catamarca',
    'america/cordoba': 'America/Argentina/Cordoba',
    'america/godthab': 'America/Nuuk',
    'america/indianapolis': 'America/Indiana/Indianapolis',
    'america/jujuy': 'America/Argentina/Jujuy',
    'america/louisville': 'America/Kentucky/Louisville',
    'america/mendoza': 'America/Argentina/Mendoza',
    'asia/calcutta': 'Asia/Kolkata',
    'asia/katmandu': 'Asia/Kathmandu',
    'asia/rangoon': 'Asia/Yangon',
    'asia/saigon': 'Asia/Ho_Chi_Minh',
    'atlantic/faeroe': 'Atlantic/Faroe',
    'europe/kiev': 'Europe/Kyiv',
    'pacific/enderbury': 'Pacific/Kanton',
    'pacific/ponape': 'Pacific/Pohnpei',
    'pacific/truk': 'Pacific/Chuuk',
  }),
);

/** Checks the option `timeZone`. UTC needs no conversions, so it is the same as none. */
export function readTimeZone(name: string | undefined): string | undefined {
  if (name === undefined || /^(etc\/)?utc$/i.test(name)) return undefined;
  if (AREA_AND_PLACE.test(name) && isKnown(name)) return RENAMED.get(name.toLowerCase()) ?? name;
  throw invalidQuery(
    `timeZone is UTC or an IANA name with its area, not "${plainText(name, 40)}".`,
    didYouMean(name, Intl.supportedValuesOf('timeZone')) ?? 'Write it as Europe/Berlin or America/Chicago.',
  );
}

function isKnown(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

/** This is a Monday, and no stored time lies before it. */
const ORIGIN = `'0001-01-01 00:00:00'`;
const HOUR_SECONDS = 3600;
const DAY = `interval '24 hours'`;

type Time = Pick<Typed, 'sql' | 'type'>;

const MAX_REPEATED_CHARACTERS = 2000;

/** Guards a time that is written more than once, which multiplies the SQL at every level of nesting. */
function repeatable(time: Time): Time {
  if (time.sql.length <= MAX_REPEATED_CHARACTERS) return time;
  throw invalidQuery('A time is computed in too many steps.', 'Give a part of it a name with compute(… as Name).');
}

/** Spells times on the clock of a query's zone, for a session in UTC. A `Date` is a day on that clock. */
export class ZoneSql {
  /** The name has passed `readTimeZone`, so it needs no escapes. */
  constructor(readonly name: string | undefined) {}

  /** Gives what the clock shows, as a `timestamp`. */
  wall({ sql, type }: Time): string {
    return this.name && type !== 'Date' ? `(${sql} AT TIME ZONE '${this.name}')` : `${sql}::timestamp`;
  }

  /** Turns a day into the time at which it begins, and leaves any other value as it is. */
  instant(value: Typed): Typed {
    if (!this.name || value.type !== 'Date') return value;
    const form = value.form === 'value' ? 'value' : undefined;
    return { sql: this.#firstShowing(this.wall(repeatable(value))), type: 'DateTime', form };
  }

  /** Makes a day ready to be compared with the other value, if that is a time. */
  beside(value: Typed, other: Pick<Typed, 'type'>): Typed {
    return other.type === 'DateTime' ? this.instant(value) : value;
  }

  offsetMinutes(time: Typed): string {
    const { sql } = this.instant(time);
    return `round(extract(epoch FROM ${this.wall({ sql, type: 'DateTime' })} - ${sql}::timestamp) / 60)`;
  }

  /** Gives the start of the period that holds the time. `length` is an `interval` of that many seconds, and `offset` one by which all periods begin later. */
  bin(time: Time, length: string, seconds: number, offset?: string): string {
    const origin = (type: string) => `${type} ${ORIGIN}${offset ? ` + ${offset}` : ''}`;
    if (!this.name) return `date_bin(${length}, ${time.sql}::timestamptz, ${origin('timestamptz')})`;
    const wall = this.wall(repeatable(time));
    const start = `date_bin(${length}, ${wall}, ${origin('timestamp')})`;
    // Going back from the time itself keeps the two runs of a repeated hour apart.
    return seconds <= HOUR_SECONDS && time.type !== 'Date'
      ? `(${time.sql} - (${wall} - ${start}))`
      : this.#firstShowing(start);
  }

  /**
   * Of a time that the clock shows twice Postgres takes the second, so the offset of the day before is tried first. A time
   * that the clock skips stands for the moment of the jump.
   */
  #firstShowing(wall: string): string {
    const zone = `AT TIME ZONE '${this.name}'`;
    const shown = [`((${wall} - ${DAY}) ${zone} + ${DAY})`, `(${wall} ${zone})`].map(
      (instant) => `WHEN ${instant} ${zone} = ${wall} THEN ${instant}`,
    );
    return `(CASE ${shown.join(' ')} ELSE date_trunc('hour', ${wall}) ${zone} END)`;
  }
}
