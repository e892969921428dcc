import { secondsOf, type ValueType } from './expression.js';
import { castSql, invalidQuery } from './model.js';
import type { Typed } from './operators.js';
import type { ZoneSql } from './zone-sql.js';

type Sql = (...operands: string[]) => string;
type SqlInZone = (zone: ZoneSql, ...operands: Typed[]) => string;

type ODataFunction = {
  /** Those after `least` may be left out. */
  readonly takes: readonly ('String' | 'Number' | 'Time' | 'Duration')[];
  readonly least?: number;
  readonly gives: ValueType;
} & ({ readonly sql: Sql } | { readonly inZone: SqlInZone });

const ofText = (gives: ValueType, sql: Sql): ODataFunction => ({ takes: ['String'], gives, sql });
const ofTwoTexts = (gives: ValueType, sql: Sql): ODataFunction => ({
  takes: ['String', 'String'],
  gives,
  sql,
});
const rounding = (name: string): ODataFunction => ({
  takes: ['Number'],
  gives: 'Decimal',
  sql: (number) => `${name}(${number})`,
});
const ofTime = (gives: ValueType, inZone: SqlInZone): ODataFunction => ({ takes: ['Time'], gives, inZone });
const timePart = (part: string) => ofTime('Integer', (zone, time) => `floor(extract(${part} FROM ${zone.wall(time)}))`);

function bin(zone: ZoneSql, time: Typed, length: Typed, offset?: Typed): string {
  const seconds = length.text === undefined ? 0 : secondsOf(length.text);
  if (seconds <= 0) throw invalidQuery("bin takes a duration above zero that is written out, as duration'PT1H' is.");
  return zone.bin(time, length.sql, seconds, offset?.sql);
}

/** The collation "C" knows the letter case of ASCII alone. */
const inCase = (name: string) => ofText('String', (text) => `(${name}(${text} COLLATE "und-x-icu") COLLATE "C")`);

export const FUNCTIONS = new Map<string, ODataFunction>(
  Object.entries({
    contains: ofTwoTexts('Boolean', (text, part) => `(strpos(${text}, ${part}) > 0)`),
    startswith: ofTwoTexts('Boolean', (text, part) => `starts_with(${text}, ${part})`),
    endswith: ofTwoTexts('Boolean', (text, part) => `starts_with(reverse(${text}), reverse(${part}))`),
    indexof: ofTwoTexts('Integer', (text, part) => `(strpos(${text}, ${part}) - 1)::numeric`),
    concat: ofTwoTexts('String', (first, second) => `(${first} || ${second})`),
    substring: {
      takes: ['String', 'Number', 'Number'],
      least: 2,
      gives: 'String',
      sql: (text, start, length) => `substr(${text}, ${start}::integer + 1${length ? `, ${length}::integer` : ''})`,
    },
    length: ofText('Integer', (text) => `length(${text})::numeric`),
    trim: ofText('String', (text) => `btrim(${text}, E' \\t\\r\\n')`),
    tolower: inCase('lower'),
    toupper: inCase('upper'),
    round: rounding('round'),
    floor: rounding('floor'),
    ceiling: rounding('ceil'),
    year: timePart('year'),
    month: timePart('month'),
    day: timePart('day'),
    hour: timePart('hour'),
    minute: timePart('minute'),
    second: timePart('second'),
    fractionalseconds: {
      takes: ['Time'],
      gives: 'Decimal',
      sql: (time) => `mod(extract(second FROM ${time}::timestamptz), 1)`,
    },
    totaloffsetminutes: ofTime('Integer', (zone, time) => zone.offsetMinutes(time)),
    totalseconds: { takes: ['Duration'], gives: 'Decimal', sql: (duration) => `extract(epoch FROM ${duration})` },
    time: ofTime('TimeOfDay', (zone, time) => `${zone.wall(time)}::time`),
    date: ofTime('Date', (zone, time) => `${zone.wall(time)}::date`),
    localtime: ofTime('String', (zone, time) =>
      castSql(`to_char(${zone.wall(time)}, 'YYYY-MM-DD HH24:MI:SS')`, 'String'),
    ),
    bin: { takes: ['Time', 'Duration', 'Duration'], least: 2, gives: 'DateTime', inZone: bin },
    now: { takes: [], gives: 'DateTime', sql: () => 'now()' },
    mindatetime: { takes: [], gives: 'DateTime', sql: () => `'0001-01-01T00:00:00Z'::timestamptz` },
    maxdatetime: { takes: [], gives: 'DateTime', sql: () => `'9999-12-31T23:59:59.999999Z'::timestamptz` },
  } satisfies Record<string, ODataFunction>),
);
