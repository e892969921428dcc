import { jsonOf } from '../api/json';
import { wallTime } from './zone';

export const count = (value: number | null | undefined): string => value?.toLocaleString('en') ?? '–';

export const plural = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

export const rate = (value: number | undefined): string =>
  value === undefined ? '–' : value.toLocaleString('en', { maximumFractionDigits: value < 10 ? 1 : 0 });

/** It is in the console's zone, and without the date if that is today. */
export function time(instant: string | number): string {
  const date = new Date(instant);
  if (date.getUTCFullYear() <= 1) return 'Never';
  const today = wallTime(Date.now()).replace(/ .*/, ' ');
  return wallTime(date.getTime()).replace(today, '');
}

export const days = (value: number | null | undefined): string => (value ? plural(value, 'day') : 'For ever');

export const capital = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

/** Gives any value as text, with every digit of its numbers. */
export const textOf = (value: unknown, indent?: number): string =>
  typeof value === 'string' ? value : jsonOf(value, indent);

/** In a cell, a text of 256 KB would slow the page. */
export const brief = (value: unknown): string => textOf(value ?? '').slice(0, 300);

export const bodyOf = ({ body, bodyBase64 }: { body?: unknown; bodyBase64?: string }): unknown =>
  bodyBase64 === undefined ? body : `base64: ${bodyBase64}`;
