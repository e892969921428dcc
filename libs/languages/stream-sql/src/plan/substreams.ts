import { lastOf } from '#core/base';
import type { Expression, Item } from '../syntax/tree.js';

/** This has each key of TIMESTAMP BY OVER, with all the names that steps have given it since. All are in lower case. */
export type OverKeys = ReadonlyMap<string, ReadonlySet<string>>;

const lastNameOf = (key: Expression) => (key.kind === 'path' ? lastOf(key.names).toLowerCase() : '');

export const overKeysOf = (keys: readonly Expression[]): OverKeys =>
  new Map(
    keys
      .map(lastNameOf)
      .filter(Boolean)
      .map((name) => [name, new Set([name])]),
  );

/** Gives the keys as they are known after this SELECT list. */
export const renamed = (keys: OverKeys | undefined, items: readonly Item[]): OverKeys =>
  new Map(
    [...(keys ?? [])].map(([key, names]) => {
      const aliases = items.flatMap(({ value, alias }) =>
        alias && names.has(lastNameOf(value)) ? alias.text.toLowerCase() : [],
      );
      return [key, new Set([...names, ...aliases])];
    }),
  );

/** Azure wants each key in every GROUP BY, and in the ON of every join of streams. */
export const lackingFrom = (listed: readonly Expression[], keys: OverKeys | undefined): string[] =>
  [...(keys ?? [])].filter(([, names]) => !listed.some((key) => names.has(lastNameOf(key)))).map(([key]) => key);
