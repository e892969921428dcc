import { itemAt, lastOf, must } from '#core/base';
import { Bytes, isNumberKind, Kind } from '#core/scanner';
import { isNull, newColumn, OBJECT, TIME, type Column } from '../rows/column.js';
import { computed, converting, evaluateAll, NUMBERS, type Evaluate } from '../rows/evaluate.js';
import { setWritten, survivesJson, writeJson } from '../rows/json-cells.js';
import { scratch } from '../rows/scratch.js';
import { order } from '../values/compare.js';
import { toDouble, toNumeric, type Locale } from '../values/convert.js';
import { float, integer, type Value } from '../values/value.js';
import type { Folding, List, Listing, Partial } from './aggregate.js';
import { contenderOf, orderContenders, rank, rankOf, valueOf } from './ranking.js';

export const count = (counted: Evaluate): Folding => ({
  kind: 'fold',
  name: 'count',
  input: computed((out, rows, selection) => {
    const { kinds } = counted(rows, selection);
    for (const row of selection) out.setNumber(row, isNull(kinds[row]!) ? Kind.null : Kind.integer, 0);
  }),
  merge() {},
  finish: (partial) => partial.count,
});

/** A whole sum that a double cannot hold is an object. */
const sumOf = ({ kind, number, object }: Partial) => (kind === OBJECT ? (object as bigint) : number);

const totalling = (input: Evaluate, finish: Folding['finish']): Folding => ({
  kind: 'fold',
  name: 'sum',
  input: converting(input, toNumeric, NUMBERS),
  merge(earlier, later) {
    const isPlain = earlier.kind !== OBJECT && later.kind !== OBJECT;
    const double = isPlain ? earlier.number + later.number : Number(sumOf(earlier)) + Number(sumOf(later));
    if (earlier.kind === Kind.float || later.kind === Kind.float) earlier.kind = Kind.float;
    else if (!isPlain || !Number.isSafeInteger(double))
      return earlier.setObject(BigInt(sumOf(earlier)) + BigInt(sumOf(later)));
    earlier.number = double;
  },
  finish: (total) => (total.count === 0 ? null : finish(total)),
});

export const sum = (input: Evaluate): Folding =>
  totalling(input, (total) => (total.kind === OBJECT ? integer(BigInt(sumOf(total))) : total.value));

export const average = (input: Evaluate): Folding =>
  totalling(input, (total) => float(Number(sumOf(total)) / total.count));

/** `sign` is 1 for MAX and -1 for MIN. */
export const extreme = (input: Evaluate, sign: number, isText: boolean, locale: Locale): Folding => ({
  kind: 'fold',
  name: 'extreme',
  input: converting(
    input,
    (value, rows, row) => contenderOf(value, rank(value, isText, rows.localeAt(row, locale))),
    NUMBERS | (1 << TIME),
  ),
  merge(earlier, later) {
    const arePlain = isNumberKind(earlier.kind) && isNumberKind(later.kind);
    const lead = arePlain ? later.number - earlier.number : orderContenders(later.value, earlier.value, locale);
    if (sign * lead > 0) earlier.takeCell(later);
  },
  finish: (best) => (best.count === 0 ? null : valueOf(best.value)),
});

/** Its number is the mean. Its extra sums the squared distances from that, since plain squares would lose digits. */
export const spread = (input: Evaluate, { isSample, isRoot }: { isSample: boolean; isRoot: boolean }): Folding => ({
  kind: 'fold',
  name: 'spread',
  input: asDoubles(input),
  merge(a, b) {
    const count = a.count + b.count;
    const gap = b.number - a.number;
    a.extra += b.extra + (gap * gap * a.count * b.count) / count;
    a.number += (gap * b.count) / count;
  },
  finish({ count, extra }) {
    if (count <= +isSample) return null;
    const variance = extra / (count - +isSample);
    return float(isRoot ? Math.sqrt(variance) : variance);
  },
});

/** Each cell that is not NULL is then a number. */
export const asDoubles = (input: Evaluate): Evaluate => converting(input, (value) => float(toDouble(value)), NUMBERS);

export const valuesOf = ({ cells, order }: List): Value[] => order.map((row) => cells.valueAt(row));

export const collect = (input: Evaluate): Listing => ({
  kind: 'list',
  input,
  finish(list, out, row) {
    const { cells, order } = list;
    if (!order.every((at) => survivesJson(cells, at))) return out.set(row, valuesOf(list));
    const { bytes } = scratch;
    const start = bytes.length;
    bytes.text('[');
    order.forEach((at, place) => writeJson(cells, at, place > 0 ? bytes.text(',') : bytes));
    setWritten(out, row, Kind.array, bytes.text(']'), start);
  },
});

export function percentile(
  input: Evaluate,
  { share, isContinuous, isDescending }: { share: number; isContinuous: boolean; isDescending: boolean },
): Listing {
  const percentileOf = (contenders: Value[]): Value => {
    const sorted = contenders.sort((a, b) => orderContenders(a, b, {}) * (isDescending ? -1 : 1));
    if (sorted.length === 0) return null;
    if (!isContinuous)
      return valueOf(sorted.find((_, index) => (index + 1) / sorted.length >= share) ?? lastOf(sorted));
    const place = share * (sorted.length - 1);
    const numberAt = (index: number) => toDouble(must(rankOf(itemAt(sorted, index)), 'NULL takes no rank'));
    const below = numberAt(Math.floor(place));
    const above = numberAt(Math.ceil(place));
    return float(below + (above - below) * (place % 1));
  };
  return {
    kind: 'list',
    input: converting(input, (value) => contenderOf(value, toNumeric(value)), NUMBERS),
    finish: (list, out, row) => out.set(row, percentileOf(valuesOf(list))),
  };
}

export interface SortKey {
  readonly value: Evaluate;
  readonly isText: boolean;
  readonly isDescending: boolean;
}

/** Few rows end among the best, so a record is kept as its JSON and its cell's number, and built only then. */
type Ranked =
  | readonly [keys: readonly Value[], time: number, value: Value]
  | readonly [keys: readonly Value[], time: number, json: Value, mark: number];

function valueOfRanked([, , value, mark]: Ranked): Value {
  if (mark === undefined) return value;
  const json = new Bytes(Buffer.from(value as string));
  const cell = newColumn(1);
  cell.setBytes(0, Kind.record, json, 0, json.buffer.length);
  cell.numbers[0] = mark;
  return cell.valueAt(0);
}

/** Gives the first `size` rows by the keys. Of equal ones the earlier comes first. */
export function top(
  input: Evaluate,
  keys: readonly SortKey[],
  size: number,
  locale: Locale,
  finish: (values: Value[]) => Value,
): Folding {
  const compare = ([aKeys, aTime]: Ranked, [bKeys, bTime]: Ranked) =>
    keys.reduce(
      (found, { isDescending }, at) =>
        found || order(aKeys[at] ?? null, bKeys[at] ?? null, locale) * (isDescending ? -1 : 1),
      0,
    ) || aTime - bTime;
  const bestOf = ({ object }: Partial) => object as readonly Ranked[];
  const operands = [input, ...keys.map(({ value }) => value)];
  return {
    kind: 'fold',
    name: 'top',
    input: computed((out, rows, selection) => {
      const [values, ...columns] = evaluateAll(operands, rows, selection) as [Column, ...Column[]];
      const rankedAt = (row: number) => {
        const own = keys.map(({ isText }, at) => rank(columns[at]!.valueAt(row), isText, rows.localeAt(row, locale)));
        if (isNull(values.kinds[row]!) || own[0] === null) return null;
        const kept =
          values.kinds[row] === Kind.record ? [values.textAt(row), values.numbers[row]!] : [values.valueAt(row)];
        return [[own, rows.timeAt(row), ...kept]];
      };
      for (const row of selection) rows.settle(row, out, rankedAt);
    }),
    merge(earlier, later) {
      const last = bestOf(earlier)[size - 1];
      if (last && compare(last, itemAt(bestOf(later), 0)) <= 0) return;
      earlier.setObject([...bestOf(earlier), ...bestOf(later)].sort(compare).slice(0, size));
    },
    finish: (best) => finish(best.count === 0 ? [] : bestOf(best).map(valueOfRanked)),
  };
}
