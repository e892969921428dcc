import { textOf } from '../api/json';
import { wallTime } from './zone';

export const count = (value: number | null | undefined): string => value?.toLocaleString('en') ?? '–';

export const plural = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

export const rate = (value: number | undefined): string =>
  value === undefined ? '–' : value.toLocaleString('en', { maximumFractionDigits: value < 10 ? 1 : 0 });

/** Without a number of decimals, it has as many as a glance needs. */
export const figure = (value: number, decimals?: number): string =>
  value.toLocaleString(
    'en',
    decimals !== undefined
      ? { minimumFractionDigits: decimals, maximumFractionDigits: decimals }
      : Math.abs(value) < 1
        ? { maximumSignificantDigits: 3 }
        : { maximumFractionDigits: 2 },
  );

/** It is in the console's zone, and without the date if that is today. */
export function time(instant: string | number): string {
  const date = new Date(instant);
  if (date.getUTCFullYear() <= 1) return 'Never';
  const today = wallTime(Date.now()).replace(/ .*/, ' ');
  return wallTime(date.getTime()).replace(today, '');
}

export const UNIT_SECONDS = { second: 1, minute: 60, hour: 3600, day: 86_400 };
type Unit = keyof typeof UNIT_SECONDS;

const LARGEST_FIRST: Unit[] = ['day', 'hour', 'minute', 'second'];

/** Gives the largest unit of which it is a whole number. */
export const unitOf = (seconds: number): Unit =>
  LARGEST_FIRST.find((unit) => seconds > 0 && seconds % UNIT_SECONDS[unit] === 0) ?? 'second';

/** It is exact, as a setting must be. */
export const duration = (seconds: number): string => plural(seconds / UNIT_SECONDS[unitOf(seconds)], unitOf(seconds));

/** It is rounded to the largest unit of which it has at least two. */
export function timeBetween(from: string | number, to: string | number): string {
  const seconds = Math.max(0, new Date(to).getTime() - new Date(from).getTime()) / 1000;
  const unit = LARGEST_FIRST.find((each) => seconds >= 2 * UNIT_SECONDS[each]) ?? 'second';
  return plural(Math.round(seconds / UNIT_SECONDS[unit]), unit);
}

export const days = (value: number | null | undefined): string => (value ? plural(value, 'day') : 'For ever');

export const capital = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

export { textOf };

/** In a cell, a text of 256 KB would slow the page. */
export function brief(value: unknown, most = 300): string {
  const text = textOf(value ?? '');
  return text.length > most ? `${text.slice(0, most)}…` : text;
}

export const bodyOf = ({ body, bodyBase64 }: { body?: unknown; bodyBase64?: string }): unknown =>
  bodyBase64 === undefined ? body : `base64: ${bodyBase64}`;
