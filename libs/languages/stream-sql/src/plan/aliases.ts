import { contains, wordOf, type Expression, type Item } from '../syntax/tree.js';
import { isWindowAggregate } from './aggregate-calls.js';
import { mayHave } from './relation.js';
import type { Sources } from './sources.js';

/** Gives the value that SELECT gives this name, if it is a bare name. */
export function itemNamed(name: Expression, items: readonly Item[]): Expression | undefined {
  const word = wordOf(name);
  return items.find(({ alias }) => alias && alias.text.toLowerCase() === word)?.value;
}

/** Does the same for WHERE and GROUP BY, where a name that is known to be a column means the column. */
export function rowItemNamed(name: Expression, items: readonly Item[], sources: Sources): Expression | undefined {
  const value = itemNamed(name, items);
  const word = wordOf(name);
  if (!value || word === undefined || contains(value, isWindowAggregate)) return undefined;
  const isColumn =
    sources.mentions(value, word) ||
    sources.members.some(({ relation }) => relation.columns && mayHave(relation, word));
  return isColumn ? undefined : value;
}
