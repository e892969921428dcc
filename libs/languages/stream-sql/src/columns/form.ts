import type { Evaluate } from '../run/row.js';
import type { Comparison } from '../syntax/tree.js';
import type { Locale } from '../values/convert.js';
import { ShapedRecord, type Shape } from '../values/record.js';
import { fieldOf, WholeFloat, type Value } from '../values/value.js';

/** An expression that is simple enough to work out for a column at a time. A field is of the row's first record. */
export type Form =
  | { readonly kind: 'field'; readonly names: readonly string[] }
  | { readonly kind: 'literal'; readonly value: Value }
  | ({ readonly kind: 'picks' } & Picks)
  | Test;

/** A record that only picks fields, and may rename them. */
export interface Picks {
  readonly shape: Shape;
  /** By slot. */
  readonly paths: readonly (readonly string[])[];
}

export type Test =
  | { readonly kind: 'and' | 'or'; readonly tests: readonly Test[] }
  | {
      readonly kind: 'compare';
      readonly names: readonly string[];
      readonly operator: Comparison;
      readonly literal: string | number;
    };

/** Each has columns of its own, and none is spared by another's outcome. */
const MOST_COMPARISONS = 32;
const MIRRORED = { '=': '=', '<>': '<>', '<': '>', '<=': '>=', '>': '<', '>=': '<=' } as const;

export const withForm = (form: Form | undefined, evaluate: Evaluate): Evaluate =>
  form ? Object.assign(evaluate, { form }) : evaluate;

export const literal = (value: Value): Evaluate => withForm({ kind: 'literal', value }, () => value);

export const namesOf = ({ form }: Evaluate): readonly string[] | undefined =>
  form?.kind === 'field' ? form.names : undefined;

export const testOf = ({ form }: Evaluate): Test | undefined =>
  form?.kind === 'field' || form?.kind === 'literal' || form?.kind === 'picks' ? undefined : form;

export const picksOf = ({ form }: Evaluate): Picks | undefined => (form?.kind === 'picks' ? form : undefined);

export function picking(shape: Shape, values: readonly Evaluate[]): Form | undefined {
  const paths = values.map(namesOf);
  return paths.every((path) => path !== undefined) ? { kind: 'picks', shape, paths } : undefined;
}

/** Where a field of the picked record lies in the one that it was picked from. Nothing, if it has no such field. */
export function pathIn(picks: Picks | undefined, path: readonly string[]): readonly string[] | undefined {
  if (!picks) return path;
  const first = fieldOf(new ShapedRecord(picks.shape, picks.paths), path[0]!) as readonly string[] | undefined;
  return first && [...first, ...path.slice(1)];
}

/** The same for a test. */
export function testIn(picks: Picks | undefined, test: Test): Test | undefined {
  if (test.kind !== 'compare')
    return joining(
      test.kind,
      test.tests.map((each) => testIn(picks, each)),
    );
  const names = pathIn(picks, test.names);
  return names && { ...test, names };
}

export function comparing(left: Evaluate, operator: Comparison, right: Evaluate, locale: Locale): Test | undefined {
  if (namesOf(right) && !namesOf(left)) return comparing(right, MIRRORED[operator], left, locale);
  const names = namesOf(left);
  if (!names || right.form?.kind !== 'literal') return undefined;
  const literal = right.form.value instanceof WholeFloat ? right.form.value.value : right.form.value;
  const comparesBytes = typeof literal === 'string' && !locale.ignoreCase && MIRRORED[operator] === operator;
  return comparesBytes || typeof literal === 'number' ? { kind: 'compare', names, operator, literal } : undefined;
}

export function joining(kind: 'and' | 'or', tests: readonly (Test | undefined)[]): Test | undefined {
  if (!tests.every((test) => test !== undefined)) return undefined;
  return tests.flatMap(fieldsIn).length <= MOST_COMPARISONS ? { kind, tests } : undefined;
}

export const fieldsIn = (test: Test): (readonly string[])[] =>
  test.kind === 'compare' ? [test.names] : test.tests.flatMap(fieldsIn);
