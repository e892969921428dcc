// Format 2 kept state as JSON. These read its keys and its partial aggregates.
import { itemAt, must } from '#core/base';
import type { Aggregate } from '../aggregates/aggregate.js';
import { Totals } from '../aggregates/totals.js';
import { columnOf, type Column } from '../rows/column.js';
import type { Key } from '../values/compare.js';
import { parseNumber } from '../values/convert.js';
import { parseDateTime } from '../values/date-time.js';
import { float, isArray, type Value } from '../values/value.js';

/** Gives a value that has this key. Only a key that begins with NUL is not its own value. */
export function valueOfKey(key: Key): Value {
  if (typeof key !== 'string' || !key.startsWith('\0')) return key;
  let at = 1;
  const take = (pattern: RegExp) => {
    const [found, inner] = must(pattern.exec(key.slice(at, at + 100)), 'a key is well spelt');
    at += found.length;
    return inner ?? found;
  };
  const items = (): Value[] => {
    const all: Value[] = [];
    while (take(/^[[{,\]}]/).match(/[[{,]/)) if (!/[\]}]/.test(key.charAt(at))) all.push(value());
    return all;
  };
  const value = (): Value => {
    if (key[at] === '[') return items();
    if (key[at] === '{') return new Map(items() as [string, Value][]);
    if (key[at] === '"') return parseDateTime(take(/^"([^"]*)"/)) ?? null;
    const word = take(/^[^,\]}"]+/);
    if (key[at] === '"') return key.slice(++at, (at += Number(word)));
    return word === 'null' ? null : (parseNumber(word) ?? word === 'true');
  };
  return value();
}

/** Gives a column of one row for each of the values that a key was made of. */
export function columnsOfKey(key: Key, count: number): Column[] {
  const value = valueOfKey(key);
  return (count > 1 && isArray(value) ? value : [value]).slice(0, count).map(columnOf);
}

type Members = Record<'sum' | 'count' | 'mean' | 'squares' | 'time', number> & { isFloat: boolean; value: Value };

/** Gives the totals of those that fold, and a column of one row for each of the others. */
export function partialsOfFormat2(aggregates: readonly Aggregate[], partials: readonly unknown[]) {
  const totals = new Totals(aggregates).clear();
  let time: number | undefined;
  const inputs = aggregates.map((aggregate, place) => {
    const partial = partials[place] ?? null;
    if (partial === null) return columnOf(null);
    if (aggregate.kind === 'distinct') return columnOf(valueOfKey(partial as Key));
    const members = partial as Members;
    if (aggregate.kind === 'list') return ((time = members.time), columnOf(members.value));
    const own = itemAt(totals.partials, totals.places.indexOf(place));
    const { name } = aggregate;
    const tops = () => (partial as (Members & { keys: Value[] })[]).map(({ keys, time, value }) => [keys, time, value]);
    const sum = () => (members.isFloat ? float(Number(members.sum)) : members.sum);
    const cells = { count: () => 0, sum, spread: () => members.mean, extreme: () => partial as Value, top: tops };
    own.setRow(columnOf(cells[name]()), 0);
    if (name === 'count') own.count = partial as number;
    if (name === 'sum' || name === 'spread') own.count = members.count;
    if (name === 'spread') own.extra = members.squares;
    return columnOf(null);
  });
  return { totals, inputs, time };
}
