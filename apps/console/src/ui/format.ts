import { jsonOf } from '../api/json';

export const count = (value: number | null | undefined): string => value?.toLocaleString('en') ?? '–';

export const plural = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

export const rate = (value: number | undefined): string =>
  value === undefined ? '–' : value.toLocaleString('en', { maximumFractionDigits: value < 10 ? 1 : 0 });

/** It is in the browser's zone, and without the date if that is today. */
export function time(instant: string | number): string {
  const date = new Date(instant);
  const now = new Date();
  if (date.getFullYear() <= 1) return 'Never';
  return date.toDateString() === now.toDateString() ? date.toLocaleTimeString('sv') : date.toLocaleString('sv');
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
