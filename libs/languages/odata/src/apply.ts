import { readExpression, type Expression } from './expression.js';
import type { Tokens } from './tokens.js';

const METHODS = ['sum', 'min', 'max', 'average', 'count', 'countdistinct', 'last'] as const;

export type Aggregate =
  | { readonly method: (typeof METHODS)[number]; readonly operand: Expression; readonly alias: string }
  | { readonly method: '$count'; readonly alias: string };

/** `aggregate` alone is a `groupby` of nothing. */
export interface Grouping {
  readonly kind: 'groupby';
  readonly names: readonly string[];
  readonly aggregates: readonly Aggregate[];
}

/** This keeps the rows with the highest values, of all or of each group. */
export interface TopCount {
  readonly kind: 'topcount';
  readonly names: readonly string[];
  readonly count: number;
  readonly value: Expression;
}

/** This is one step of `$apply`. */
export type Transformation =
  | { readonly kind: 'filter'; readonly test: Expression }
  | { readonly kind: 'compute'; readonly values: readonly { readonly value: Expression; readonly alias: string }[] }
  | Grouping
  | TopCount;

export function readTransformations(tokens: Tokens): Transformation[] {
  const step = readTransformation(tokens);
  // Each step encloses the one before it in SQL, so it counts as a level.
  return tokens.skip('/') ? [step, ...tokens.nested(() => readTransformations(tokens))] : [step];
}

function readTransformation(tokens: Tokens): Transformation {
  const listOf = <Item>(read: () => Item) => tokens.inParentheses(() => tokens.separated(',', read));
  const aggregates = () => listOf(() => readAggregate(tokens));
  if (tokens.skip('filter')) return { kind: 'filter', test: tokens.inParentheses(() => readExpression(tokens)) };
  if (tokens.skip('compute'))
    return { kind: 'compute', values: listOf(() => ({ value: readExpression(tokens), alias: readAlias(tokens) })) };
  if (tokens.skip('aggregate')) return { kind: 'groupby', names: [], aggregates: aggregates() };
  if (tokens.skip('topcount')) return readTopCount(tokens, []);
  if (!tokens.skip('groupby')) throw tokens.unexpected('filter, compute, groupby, aggregate or topcount');
  return tokens.inParentheses(() => {
    const names = [...new Set(listOf(() => tokens.name()))];
    if (!tokens.skip(',')) return { kind: 'groupby', names, aggregates: [] };
    if (tokens.skip('topcount')) return readTopCount(tokens, names);
    if (!tokens.skip('aggregate')) throw tokens.unexpected('aggregate or topcount');
    return { kind: 'groupby', names, aggregates: aggregates() };
  });
}

function readTopCount(tokens: Tokens, names: readonly string[]): TopCount {
  return tokens.inParentheses(() => {
    if (!/^[1-9]\d{0,8}$/.test(tokens.peek().text)) throw tokens.unexpected('a number of rows, such as 1');
    const count = Number(tokens.take().text);
    tokens.expect(',');
    return { kind: 'topcount', names, count, value: readExpression(tokens) };
  });
}

function readAggregate(tokens: Tokens): Aggregate {
  if (tokens.skip('$count')) return { method: '$count', alias: readAlias(tokens) };
  const operand = readExpression(tokens);
  tokens.expect('with');
  const method = METHODS.find((word) => tokens.skip(word));
  if (!method) throw tokens.unexpected(METHODS.join(', '));
  return { method, operand, alias: readAlias(tokens) };
}

function readAlias(tokens: Tokens): string {
  tokens.expect('as');
  return tokens.name();
}
