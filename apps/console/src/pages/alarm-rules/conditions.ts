// These write the form's choices as conditions, and read back just those conditions that they would write.
import { idsOf, idsText } from '../../ui/typed';

export const COMPARISONS = { '>': 'above', '<': 'below', '>=': 'at or above', '<=': 'at or below' };

/** It compares a field with a tag if it has one, and otherwise with `limit`. */
export interface Comparison {
  readonly field: string;
  readonly operator: keyof typeof COMPARISONS;
  readonly limit?: number;
  readonly tag?: string;
}

export type Coverage =
  | { readonly kind: 'all' }
  | { readonly kind: 'ids'; readonly ids: string }
  | { readonly kind: 'tag'; readonly tag: string; readonly value: string }
  | { readonly kind: 'condition'; readonly condition: string };

const PLAIN_NAME = /^[\p{L}_][\p{L}\p{N}_]*(\[\d+\])*$/u;
const KEYWORD = /^(select|from|where|as|and|or|not|in|nin|true|false|null|undefined)$/i;
const NOT_ONLY_TEXT = /^(true|false|-?(0|[1-9]\d*)(\.\d+)?)$/;
const TWIN_TAGS = '$twin.tags.';

/** A dot leads into an object, and any other character is part of a name. */
export const pathOf = (dotted: string): string =>
  dotted
    .trim()
    .split('.')
    .map((name, at) => (PLAIN_NAME.test(name) && (at > 0 || !KEYWORD.test(name)) ? name : `[[${name}]]`))
    .join('.');

const dottedOf = (path: string) => path.replace(/\[\[([^\]]+)\]\]/g, '$1');

export const quoted = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;

const textsIn = (list: string) =>
  Array.from(list.matchAll(/'((?:[^'\\]|\\.)*)'/g), ([, text = '']) => text.replace(/\\(.)/g, '$1'));

export const tagPathOf = (tag: string): string => pathOf(`tags.${tag.trim()}`);

export const whenOf = ({ field, operator, limit, tag }: Comparison): string =>
  `${pathOf(field)} ${operator} ${tag === undefined ? limit : `$twin.${tagPathOf(tag)}`}`;

export function comparisonIn(when: string | undefined): Comparison | undefined {
  const [, left, sign, right] = /^(.+) ([<>]=?) (.+)$/.exec(when ?? '') ?? [];
  if (!left || !right) return undefined;
  const bound = right.startsWith(TWIN_TAGS)
    ? { tag: dottedOf(right.slice(TWIN_TAGS.length)) }
    : { limit: Number(right) };
  const comparison = { field: dottedOf(left), operator: sign as Comparison['operator'], ...bound };
  return !Number.isNaN(bound.limit) && whenOf(comparison) === when ? comparison : undefined;
}

export function devicesOf(coverage: Coverage): string | undefined {
  switch (coverage.kind) {
    case 'all':
      return undefined;
    case 'ids':
      return `deviceId IN [${idsOf(coverage.ids)?.map(quoted).join(', ') ?? ''}]`;
    case 'tag': {
      const value = coverage.value.trim();
      // Whoever types 3 does not know whether the twins hold it as a number or as text.
      return `${tagPathOf(coverage.tag)} ${NOT_ONLY_TEXT.test(value) ? `IN [${quoted(value)}, ${value}]` : `= ${quoted(value)}`}`;
    }
    case 'condition':
      return coverage.condition.trim();
  }
}

export function coverageIn(devices: string | undefined): Coverage {
  if (devices === undefined) return { kind: 'all' };
  const [, tag = '', values = ''] = /^tags\.(.+?) (?:=|IN) (.+)$/.exec(devices) ?? [];
  const guesses: Coverage[] = [
    { kind: 'ids', ids: idsText(textsIn(devices)) },
    { kind: 'tag', tag: dottedOf(tag), value: textsIn(values)[0] ?? '' },
  ];
  return guesses.find((guess) => devicesOf(guess) === devices) ?? { kind: 'condition', condition: devices };
}
