// This file is an entry point of its own, so that routes and twin queries load neither the planner nor the engine.
import { QueryText } from '#languages/syntax';
import { Compiler } from './plan/expressions.js';
import type { Row } from './run/row.js';
import { readExpression } from './syntax/parse-expression.js';
import { Tokens } from './syntax/tokens.js';
import { wordOf } from './syntax/tree.js';
import { unlessDataError } from './values/data-error.js';
import { float, WholeFloat, type Value } from './values/value.js';

export type Scalar = string | number | boolean;

const MAX_DEPTH = 32;

/** Compiles one expression for use outside a query. Every number is a float, and a failure gives nothing. */
export function compileFormula(text: string, names: readonly string[]): (operands: Scalar[]) => Scalar | undefined {
  const query = new QueryText(text);
  const usesSandbox = () => {
    throw new Error(`The formula ${text} needs JavaScript.`);
  };
  const evaluate = new Compiler({ query, locale: {}, usesSandbox }, (expression) => {
    const slot = names.indexOf(wordOf(expression) ?? '');
    return slot < 0 ? undefined : ({ values }) => values[slot] ?? null;
  }).compile(readExpression(new Tokens(query, MAX_DEPTH)));

  return (operands) => {
    const result = unlessDataError(() => {
      const values: readonly Value[] = operands.map((each) => (typeof each === 'number' ? float(each) : each));
      return evaluate({ values } as Row, { salt: '' });
    });
    if (result instanceof WholeFloat) return result.value;
    return typeof result === 'bigint' ? Number(result) : typeof result === 'object' ? undefined : result;
  };
}
