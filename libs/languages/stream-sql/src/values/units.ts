/** These are the parts of a date, each with its other names. */
const DATE_PARTS = {
  year: ['yy', 'yyyy'],
  quarter: ['qq', 'q'],
  month: ['mm', 'm'],
  dayofyear: ['dy', 'y'],
  week: ['wk', 'ww'],
  weekday: ['dw', 'w'],
  day: ['dd', 'd'],
  hour: ['hh'],
  minute: ['mi', 'n'],
  second: ['ss', 's'],
  millisecond: ['ms'],
  microsecond: ['mcs'],
};
export type DatePart = keyof typeof DATE_PARTS;
export const DATE_PART_NAMES = Object.keys(DATE_PARTS) as DatePart[];

export function datePartNamed(written: string): DatePart | undefined {
  const name = written.toLowerCase();
  return DATE_PART_NAMES.find((part) => [part, `${part}s`, ...DATE_PARTS[part]].includes(name));
}

/** Events' times and windows' sizes are in microseconds. */
export const SECOND = 1_000_000;
export const HOUR = 3600 * SECOND;
export const DAY = 24 * HOUR;

/** These are the parts that have a fixed length, and so can size a window. */
export const UNIT_LENGTHS: Partial<Record<DatePart, number>> = {
  day: DAY,
  hour: HOUR,
  minute: 60 * SECOND,
  second: SECOND,
  millisecond: 1000,
  microsecond: 1,
};
