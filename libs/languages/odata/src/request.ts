import type { NumberStyle } from './cells.js';
import { invalidQuery } from './model.js';
import { formatNamed, type Format, type Query } from './query.js';

/** Reads `Set`, `Set(7)` or `Set(_Id=7)`. */
export function parseResource(segment: string): { set: string; key: string | undefined } {
  const [, set, inner] = /^([^(]*)(?:\((.*)\))?$/s.exec(segment) ?? [];
  const key = inner ? /^(?:_Id=)?(-?\d{1,19})L?$/.exec(inner)?.[1] : undefined;
  if (set === undefined || (inner && key === undefined))
    throw invalidQuery('A row is addressed by its _Id, as in Readings(7).');
  return { set, key };
}

export function withKey(query: Query, key: string | undefined): Query {
  if (key === undefined) return query;
  const test = {
    kind: 'binary',
    operator: 'eq',
    left: { kind: 'path', names: ['_Id'] },
    right: { kind: 'literal', type: 'Long', text: key },
  } as const;
  return { ...query, apply: [{ kind: 'filter', test }, ...query.apply] };
}

export interface Preferences extends NumberStyle {
  readonly format: Format;
  readonly maxPageSize: number | undefined;
}

export function preferencesOf(
  {
    accept = '',
    prefer,
    'odata-maxversion': maxVersion,
  }: { accept?: string; prefer?: unknown; 'odata-maxversion'?: unknown },
  { format, repeated }: Query,
): Preferences {
  const asked = repeated.find(([name]) => name === '$format')?.[1] ?? accept.replace(/,.*/s, '');
  return {
    format: format ?? formatNamed(asked) ?? 'json',
    maxPageSize: Number(/\bmaxpagesize="?(\d+)/i.exec(String(prefer))?.[1]) || undefined,
    quotesLongNumbers: /IEEE754Compatible=true/i.test(asked),
    isTyped: maxVersion !== undefined || /odata\.metadata=/i.test(asked),
  };
}
