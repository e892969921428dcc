import { itemAt, lastOf, must } from '#core/base';
import type { Evaluate, Row, Surroundings } from '../run/row.js';
import { keyOf, order } from '../values/compare.js';
import { toDouble, toNumeric, type Locale } from '../values/convert.js';
import { float, integer, isInteger, type Present, type Value } from '../values/value.js';
import type { Counting, Folding, Listing } from './aggregate.js';
import { contenderOf, orderContenders, rankOf, valueOf, type Contender, type Ranking } from './ranking.js';
import { tallying } from './tallying.js';

/** NULL adds nothing. */
const present =
  <Partial>(input: Evaluate, partialOf: (value: Present, row: Row) => Partial) =>
  (row: Row, around: Surroundings) => {
    const value = input(row, around);
    return value === null ? null : partialOf(value, row);
  };

export const count = (input: Evaluate): Folding<number> => ({
  kind: 'fold',
  partialOf: present(input, () => 1),
  merge: (a, b) => a + b,
  tallying: tallying('count', input),
  finish: (total) => total ?? 0,
});

export const countDistinct = (input: Evaluate, locale: Locale): Counting => ({
  kind: 'distinct',
  partialOf: present(input, (value) => keyOf(value, locale)),
});

interface Total {
  sum: number | bigint;
  count: number;
  isFloat: boolean;
}

function addTo(total: Total, { sum, count, isFloat }: Total): Total {
  total.isFloat ||= isFloat;
  total.count += count;
  const double = Number(total.sum) + Number(sum);
  const fits =
    total.isFloat || (typeof total.sum === 'number' && typeof sum === 'number' && Number.isSafeInteger(double));
  total.sum = fits ? double : BigInt(total.sum) + BigInt(sum);
  return total;
}

const totalling = (input: Evaluate, finish: (total: Total) => Value): Folding<Total> => ({
  kind: 'fold',
  partialOf: present(input, (value) => {
    const number = toNumeric(value);
    return { sum: typeof number === 'object' ? number.value : number, count: 1, isFloat: !isInteger(number) };
  }),
  merge: ({ sum, count, isFloat }, later) => addTo({ sum, count, isFloat }, later),
  absorb: addTo,
  tallying: tallying('sum', input),
  finish: (total) => total && finish(total),
});

export const sum = (input: Evaluate): Folding<Total> =>
  totalling(input, ({ sum, isFloat }) => (isFloat ? float(Number(sum)) : integer(BigInt(sum))));

export const average = (input: Evaluate): Folding<Total> =>
  totalling(input, ({ sum, count }) => float(Number(sum) / count));

/** `sign` is 1 for MAX and -1 for MIN. */
export const extreme = (input: Evaluate, sign: number, rank: Ranking, locale: Locale): Folding<Contender> => ({
  kind: 'fold',
  partialOf: present(input, (value, row) => contenderOf(value, rank(value, row))),
  merge: (a, b) => (sign * orderContenders(b, a, locale) > 0 ? b : a),
  tallying: tallying(sign > 0 ? 'most' : 'least', input),
  finish: valueOf,
});

interface Moments {
  readonly count: number;
  readonly mean: number;
  /** This sums the squared distances from the mean. A sum of plain squares would lose the digits that matter. */
  readonly squares: number;
}

export const spread = (
  input: Evaluate,
  { isSample, isRoot }: { isSample: boolean; isRoot: boolean },
): Folding<Moments> => ({
  kind: 'fold',
  partialOf: present(input, (value) => ({ count: 1, mean: toDouble(value), squares: 0 })),
  merge(a, b) {
    const count = a.count + b.count;
    const gap = b.mean - a.mean;
    const squares = a.squares + b.squares + (gap * gap * a.count * b.count) / count;
    return { count, mean: a.mean + (gap * b.count) / count, squares };
  },
  finish(moments) {
    if (!moments || moments.count === +isSample) return null;
    const variance = moments.squares / (moments.count - +isSample);
    return float(isRoot ? Math.sqrt(variance) : variance);
  },
});

export const listing = (input: Evaluate, finish: Listing['finish']): Listing => ({
  kind: 'list',
  partialOf: present(input, (value, { time }) => ({ value, time })),
  finish,
});

export const collect = (input: Evaluate): Listing => listing(input, (all) => all.map(({ value }) => value));

export function percentile(
  input: Evaluate,
  { share, isContinuous, isDescending }: { share: number; isContinuous: boolean; isDescending: boolean },
): Listing {
  const contender = present(input, (value) => contenderOf(value, toNumeric(value)));
  return listing(contender, (all) => {
    const sorted = all.map(({ value }) => value).sort((a, b) => orderContenders(a, b, {}) * (isDescending ? -1 : 1));
    if (sorted.length === 0) return null;
    if (!isContinuous)
      return valueOf(sorted.find((_, index) => (index + 1) / sorted.length >= share) ?? lastOf(sorted));
    const place = share * (sorted.length - 1);
    const numberAt = (index: number) => toDouble(must(rankOf(itemAt(sorted, index)), 'NULL takes no rank'));
    const below = numberAt(Math.floor(place));
    const above = numberAt(Math.ceil(place));
    return float(below + (above - below) * (place % 1));
  });
}

export interface SortKey {
  readonly value: Evaluate;
  readonly isDescending: boolean;
}

interface Ranked {
  readonly keys: readonly Value[];
  readonly time: number;
  readonly value: Value;
}

/** Gives the first `size` rows by the keys. Of equal ones the earlier comes first. */
export function top(
  input: Evaluate,
  keys: readonly SortKey[],
  size: number,
  locale: Locale,
  finish: (values: Value[]) => Value,
): Folding<readonly Ranked[]> {
  const rank = (a: Ranked, b: Ranked) =>
    keys.reduce(
      (found, { isDescending }, at) =>
        found || order(a.keys[at] ?? null, b.keys[at] ?? null, locale) * (isDescending ? -1 : 1),
      0,
    ) || a.time - b.time;
  return {
    kind: 'fold',
    partialOf(row, around) {
      const ranked = { keys: keys.map(({ value }) => value(row, around)), time: row.time, value: input(row, around) };
      return ranked.value === null || ranked.keys[0] === null ? null : [ranked];
    },
    merge(a, b) {
      const last = a[size - 1];
      return last && b[0] && rank(last, b[0]) <= 0 ? a : [...a, ...b].sort(rank).slice(0, size);
    },
    finish: (best) => finish(best?.map(({ value }) => value) ?? []),
  };
}
