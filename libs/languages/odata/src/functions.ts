import type { ValueType } from './expression.js';

interface ODataFunction {
  /** Those after `least` may be left out. */
  readonly takes: readonly ('String' | 'Number' | 'Time' | 'Duration')[];
  readonly least?: number;
  readonly gives: ValueType;
  readonly sql: (...operands: string[]) => string;
}

const ofText = (gives: ValueType, sql: ODataFunction['sql']): ODataFunction => ({ takes: ['String'], gives, sql });
const ofTwoTexts = (gives: ValueType, sql: ODataFunction['sql']): ODataFunction => ({
  takes: ['String', 'String'],
  gives,
  sql,
});
const rounding = (name: string): ODataFunction => ({
  takes: ['Number'],
  gives: 'Decimal',
  sql: (number) => `${name}(${number})`,
});
const timePart = (part: string): ODataFunction => ({
  takes: ['Time'],
  gives: 'Integer',
  sql: (time) => `floor(extract(${part} FROM ${time}::timestamptz))`,
});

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
    // Times are stored in UTC.
    totaloffsetminutes: timePart('timezone'),
    totalseconds: { takes: ['Duration'], gives: 'Decimal', sql: (duration) => `extract(epoch FROM ${duration})` },
    time: { takes: ['Time'], gives: 'TimeOfDay', sql: (time) => `${time}::timestamptz::time` },
    date: { takes: ['Time'], gives: 'Date', sql: (time) => `${time}::date` },
    now: { takes: [], gives: 'DateTime', sql: () => 'now()' },
    mindatetime: { takes: [], gives: 'DateTime', sql: () => `'0001-01-01T00:00:00Z'::timestamptz` },
    maxdatetime: { takes: [], gives: 'DateTime', sql: () => `'9999-12-31T23:59:59.999999Z'::timestamptz` },
  } satisfies Record<string, ODataFunction>),
);
