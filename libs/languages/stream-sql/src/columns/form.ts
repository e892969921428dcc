import { itemAt } from '#core/base';
import type { Comparison } from '../syntax/tree.js';
import { fieldOf, ShapedRecord, type Shape } from '../values/record.js';
import type { Value } from '../values/value.js';

/** Such an expression can be worked out for a column at a time. A field is of the row's first record. */
export type Form =
  | { readonly kind: 'field'; readonly names: readonly string[] }
  | { readonly kind: 'literal'; readonly value: Value }
  | ({ readonly kind: 'picks' } & Picks)
  | Test;

/** This is a record that only picks fields, and may rename them. */
export interface Picks {
  readonly shape: Shape;
  /** These are listed by slot. */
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

/** Tells where a field of the picked record lies in the one that it was picked from, if it has such a field. */
export function pathIn(picks: Picks | undefined, path: readonly string[]): readonly string[] | undefined {
  if (!picks) return path;
  const first = fieldOf(new ShapedRecord(picks.shape, picks.paths), itemAt(path, 0)) as readonly string[] | undefined;
  return first && [...first, ...path.slice(1)];
}

/** Does the same for a test. */
export function testIn(picks: Picks | undefined, test: Test): Test | undefined {
  if (test.kind !== 'compare')
    return joining(
      test.kind,
      test.tests.map((each) => testIn(picks, each)),
    );
  const names = pathIn(picks, test.names);
  return names && { ...test, names };
}

export function joining(kind: 'and' | 'or', tests: readonly (Test | undefined)[]): Test | undefined {
  if (!tests.every((test) => test !== undefined)) return undefined;
  return tests.flatMap(fieldsIn).length <= MOST_COMPARISONS ? { kind, tests } : undefined;
}

export const fieldsIn = (test: Test): (readonly string[])[] =>
  test.kind === 'compare' ? [test.names] : test.tests.flatMap(fieldsIn);
