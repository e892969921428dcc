import { itemAt } from '#core/base';
import type { Table } from '../syntax/tree.js';
import type { EventKey } from './event-keys.js';
import type { Input, Node } from './plan.js';
import type { OverKeys } from './substreams.js';

/** The plan knows this of the rows of an input, a step or a join's side. Names and paths are in lower case. */
export interface Relation {
  readonly name: string;
  /** Under UNION there are several. */
  readonly nodes: readonly Node[];
  /** They are spelt as in the query, and unknown if an event decides. */
  readonly columns?: readonly string[];
  /** These are the columns that were cast to text. */
  readonly textColumns?: ReadonlySet<string>;
  readonly eventKeys?: ReadonlyMap<string, EventKey>;
  readonly overKeys?: OverKeys;
  readonly input?: Input;
  /** Only reference data has one. */
  readonly table?: Table;
}

export const mayHave = ({ columns }: Relation, name: string): boolean =>
  columns?.some((column) => column.toLowerCase() === name.toLowerCase()) ?? true;

export function unionOf(all: readonly Relation[]): Relation {
  const first = itemAt(all, 0);
  return {
    ...first,
    nodes: all.flatMap(({ nodes }) => nodes),
    columns: all.every(({ columns }) => columns) ? first.columns : undefined,
    eventKeys: new Map(
      [...(first.eventKeys ?? [])].filter(([path, key]) => all.every((other) => other.eventKeys?.get(path) === key)),
    ),
  };
}
