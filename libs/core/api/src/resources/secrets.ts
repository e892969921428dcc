import { isJsonObject } from '#core/base';

/** It stands in an answer for a secret that the caller may not see. */
export const HIDDEN = '(hidden)';

/** Matches the dotted paths that the patterns describe, in which `*` stands for any text. */
export const matcherOf = (patterns: readonly string[]): RegExp =>
  new RegExp(`^(${patterns.map((pattern) => pattern.replaceAll('.', '\\.').replaceAll('*', '.*')).join('|')})$`, 'is');

/** Gives a copy in which the members that the patterns match are hidden. One that is null has nothing to hide. */
export function withoutSecrets(view: unknown, patterns: readonly string[]): unknown {
  const matcher = matcherOf(patterns);
  const copy = (value: unknown, path: readonly (string | number)[]): unknown => {
    if (value === null || value === undefined) return value;
    if (path.length > 0 && matcher.test(path.join('.'))) return HIDDEN;
    if (Array.isArray(value)) return value.map((item, index) => copy(item, [...path, index]));
    if (!isJsonObject(value) || value instanceof Date) return value;
    return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, copy(member, [...path, name])]));
  };
  return copy(view, []);
}
