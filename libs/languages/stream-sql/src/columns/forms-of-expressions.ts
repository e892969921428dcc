import type { Evaluate } from '../run/row.js';
import type { Comparison } from '../syntax/tree.js';
import type { Locale } from '../values/convert.js';
import type { Shape } from '../values/record.js';
import { WholeFloat, type Value } from '../values/value.js';
import type { Form, Picks, Test } from './form.js';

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

export function comparing(left: Evaluate, operator: Comparison, right: Evaluate, locale: Locale): Test | undefined {
  if (namesOf(right) && !namesOf(left)) return comparing(right, MIRRORED[operator], left, locale);
  const names = namesOf(left);
  if (!names || right.form?.kind !== 'literal') return undefined;
  const literal = right.form.value instanceof WholeFloat ? right.form.value.value : right.form.value;
  const comparesBytes = typeof literal === 'string' && !locale.ignoreCase && MIRRORED[operator] === operator;
  return comparesBytes || typeof literal === 'number' ? { kind: 'compare', names, operator, literal } : undefined;
}
