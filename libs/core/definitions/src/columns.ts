import { getOrAdd, itemAt, must } from '#core/base';
import type { DataType, Property } from './definition.js';

/** This is a column of a data set. Its place in the list and its name never change. */
export interface Column {
  /** These are the properties that lead to its value. Groups are flattened. */
  readonly path: readonly string[];
  /** This is an OData identifier. */
  readonly name: string;
  /** It is `IoTSchema` only for an array of objects. */
  readonly dataType: DataType;
  readonly array: boolean;
  readonly items?: readonly Column[];
}

const MAX_NAME_LENGTH = 120;
/** The hub's own columns begin with "_", and a query would read these words as values or operators. */
const NEEDS_A_PREFIX = /^(\P{L}|(|null|true|false|not|INF|NaN)$)/iu;

/** Gives an OData identifier that is as near to the text as can be, and not yet taken. */
export function identifierFor(text: string, isTaken: (name: string) => boolean): string {
  const spelt = [...text.normalize().replace(/[^\p{L}\p{Nd}\p{Mn}\p{Mc}_]/gu, '_')].slice(0, MAX_NAME_LENGTH).join('');
  const stem = NEEDS_A_PREFIX.test(spelt) ? `P_${spelt.replace(/^_/, '')}` : spelt;
  let name = stem;
  for (let count = 2; isTaken(name); count++) name = `${stem}_${count}`;
  return name;
}

type Leaf = { readonly path: readonly string[]; readonly property: Property };

const leavesOf = (properties: readonly Property[], parent: readonly string[] = []): Leaf[] =>
  properties.flatMap((property) => {
    const path = [...parent, property.name];
    return property.dataType === 'IoTSchema' && !property.array
      ? leavesOf(property.properties ?? [], path)
      : [{ path, property }];
  });

/** The properties must include all that `earlier` was made from. Columns for new ones come last. */
export function columnsOf(properties: readonly Property[], earlier: readonly Column[] = []): Column[] {
  const leaves = new Map(leavesOf(properties).map((leaf) => [JSON.stringify(leaf.path), leaf]));
  const known = new Map(earlier.map((column) => [JSON.stringify(column.path), column]));
  const names = new Map([...known].map(([id, { name }]) => [id, name]));
  const taken = new Set(names.values());

  // A property whose own name will do has first claim to it.
  const needsAName = ({ path }: Leaf) =>
    Number(path.length > 1 || identifierFor(itemAt(path, 0), () => false) !== path[0]);
  for (const [id, { path }] of [...leaves].sort(([, a], [, b]) => needsAName(a) - needsAName(b))) {
    taken.add(getOrAdd(names, id, () => identifierFor(path.filter(Boolean).join('_'), (name) => taken.has(name))));
  }

  return [...new Set([...known.keys(), ...leaves.keys()])].map((id) => {
    const { path, property } = must(leaves.get(id), 'each earlier column still has its property');
    const { dataType, array = false } = property;
    const items = dataType === 'IoTSchema' ? columnsOf(property.properties ?? [], known.get(id)?.items) : undefined;
    return { path, name: must(names.get(id), 'each column is named'), dataType, array, items };
  });
}
