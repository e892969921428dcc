import { must } from './errors.js';

/** This stands in for `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0);

export type NonEmpty<Item> = [Item, ...Item[]];

/** Gives the item at a place that an invariant says is taken. */
export function itemAt<Item>(items: ArrayLike<Item>, index: number): Item {
  const item = items[index];
  if (item === undefined) throw new RangeError(`There is no item ${index} among ${items.length}.`);
  return item;
}

/** Gives the first item that fits, which an invariant says is there. */
export const mustFind = <Item>(items: readonly Item[], fits: (item: Item) => boolean, invariant: string): Item =>
  must(items.find(fits), invariant);

export const lastOf = <Item>(items: ArrayLike<Item>): Item => itemAt(items, items.length - 1);

/** Gives the value under the key, after making one if there is none. */
export function getOrAdd<Key, Value>(
  map: { get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  make: () => NoInfer<Value>,
): Value {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}
