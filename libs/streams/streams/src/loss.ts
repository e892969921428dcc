import type { Loss } from '#core/api';
import { plural } from '#core/base';

const NOUNS = {
  rows: 'row',
  summaries: 'summarised hour',
  events: 'event',
  deadLetters: 'dead letter',
  webhookRows: 'unsent webhook row',
};

type Counts = Record<keyof typeof NOUNS, number>;

/** `which` has words that tell a kind's lost items from those that stay. */
export function lossOf(
  { rows = 0, summaries = 0, events = 0, deadLetters = 0, webhookRows = 0 }: Partial<Counts>,
  which: Partial<Record<keyof Counts, string>> = {},
): Loss {
  const counts = { rows, summaries, events, deadLetters, webhookRows };
  const parts = (Object.keys(NOUNS) as (keyof Counts)[])
    .filter((kind) => counts[kind] > 0)
    .map((kind) => `${plural(counts[kind], NOUNS[kind])} ${which[kind] ?? ''}`.trimEnd());
  return { ...counts, summary: new Intl.ListFormat('en-GB').format(parts) || null };
}

export const olderThan = (days: number | null | undefined): string | undefined =>
  days ? `older than ${plural(days, 'day')}` : undefined;

/** Null stands for a retention with no end. */
export const isShorter = (days: number | null | undefined, than: number | null | undefined): days is number =>
  (days ?? Infinity) < (than ?? Infinity);
