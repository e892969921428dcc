// A range is one text, so that it fits an address: a length such as `7d`, `all`, or two times around a slash.
import { DAY_MS, plural } from '#core/base';

export interface Period {
  readonly fromMs: number;
  readonly toMs: number;
}

export const HOUR_MS = DAY_MS / 24;
export const ALL = 'all';

const UNITS: Partial<Record<string, [noun: string, ms: number]>> = {
  m: ['minute', 60_000],
  h: ['hour', HOUR_MS],
  d: ['day', DAY_MS],
  w: ['week', 7 * DAY_MS],
  y: ['year', 365 * DAY_MS],
};
const SHORTEST_MS = 10_000;
const EARLIEST_MS = Date.UTC(1000, 0);
const LATEST_MS = Date.UTC(9999, 0);

function lengthOf(range: string) {
  const [, amount, letter = ''] = /^([1-9]\d{0,2})([a-z])$/.exec(range) ?? [];
  const unit = UNITS[letter];
  return unit && { amount: Number(amount), noun: unit[0], ms: Number(amount) * unit[1] };
}

/** Gives the period of a range that is two times. */
export function fixedPeriodOf(range: string): Period | undefined {
  const [fromMs = NaN, toMs = NaN] = range.split('/').map(Date.parse);
  return EARLIEST_MS <= fromMs && fromMs < toMs && toMs <= LATEST_MS ? { fromMs, toMs } : undefined;
}

/** It is undefined for all time, whose ends only the data can tell. */
export function periodOf(range: string, nowMs: number): Period | undefined {
  const length = lengthOf(range);
  return length ? { fromMs: nowMs - length.ms, toMs: nowMs } : fixedPeriodOf(range);
}

/** Tells whether it is two times that had passed by then, with a minute for what was on its way. */
export const hasEnded = (range: string, atMs: number): boolean =>
  (fixedPeriodOf(range)?.toMs ?? Infinity) + 60_000 < atMs;

export const isRange = (text: string): boolean => text === ALL || periodOf(text, 0) !== undefined;

/** Names a range that is not two times. */
export function rangeWords(range: string): string {
  const length = lengthOf(range);
  if (!length) return 'All time';
  return `The last ${length.amount === 1 ? length.noun : plural(length.amount, length.noun)}`;
}

/** It is in whole seconds, and long enough to draw. */
export function rangeOf({ fromMs, toMs }: Period): string {
  const lackMs = Math.max(0, SHORTEST_MS - (toMs - fromMs));
  const text = (ms: number) =>
    new Date(Math.round(Math.min(LATEST_MS, Math.max(EARLIEST_MS, ms)) / 1000) * 1000)
      .toISOString()
      .replace('.000', '');
  return `${text(fromMs - lackMs / 2)}/${text(toMs + lackMs / 2)}`;
}

/** A factor above 1 shows more time, but no more of the future than was shown before. */
export function zoomed(
  { fromMs, toMs }: Period,
  factor: number,
  nowMs: number,
  aroundMs = (fromMs + toMs) / 2,
): Period {
  const lengthMs = (toMs - fromMs) * factor;
  const endMs = Math.min(aroundMs + lengthMs / 2, Math.max(nowMs, toMs));
  return { fromMs: endMs - lengthMs, toMs: endMs };
}

/** Moves it by half its length. */
export function shifted({ fromMs, toMs }: Period, direction: 1 | -1): Period {
  const byMs = (direction * (toMs - fromMs)) / 2;
  return { fromMs: fromMs + byMs, toMs: toMs + byMs };
}
