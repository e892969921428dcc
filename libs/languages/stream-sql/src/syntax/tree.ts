import type { Span } from '#languages/syntax';
import type { TypeName, Value } from '../values/value.js';

export interface Name {
  readonly text: string;
  readonly span: Span;
}

export type Comparison = '=' | '<>' | '<' | '<=' | '>' | '>=';
export type Arithmetic = '+' | '-' | '*' | '/' | '%' | '&' | '|' | '^';

export type Expression = { readonly span: Span } & (
  | { readonly kind: 'literal'; readonly value: Value }
  /** With `isQuoted` it is a lone "name", which is text unless the row has such a field. */
  | { readonly kind: 'path'; readonly names: readonly string[]; readonly isQuoted?: boolean }
  | { readonly kind: 'member'; readonly operand: Expression; readonly name: string }
  /** This is `*`, or `of.*`. */
  | { readonly kind: 'star'; readonly of?: Expression }
  | { readonly kind: 'timestamp' | 'windowId' }
  | { readonly kind: 'not' | 'negate' | 'invert' | 'isNull'; readonly operand: Expression }
  | { readonly kind: 'and' | 'or'; readonly operands: readonly Expression[] }
  | { readonly kind: 'compare'; readonly operator: Comparison; readonly left: Expression; readonly right: Expression }
  | { readonly kind: 'calculate'; readonly operator: Arithmetic; readonly left: Expression; readonly right: Expression }
  | { readonly kind: 'like'; readonly operand: Expression; readonly pattern: Expression }
  | { readonly kind: 'between'; readonly operand: Expression; readonly low: Expression; readonly high: Expression }
  | { readonly kind: 'in'; readonly operand: Expression; readonly list: readonly Expression[] }
  | {
      readonly kind: 'case';
      readonly subject?: Expression;
      readonly branches: readonly { readonly when: Expression; readonly then: Expression }[];
      readonly otherwise?: Expression;
    }
  | { readonly kind: 'cast' | 'tryCast'; readonly operand: Expression; readonly type: TypeName }
  | { readonly kind: 'inZone'; readonly operand: Expression; readonly zone: Expression }
  | {
      readonly kind: 'call';
      /** It is in lower case, with any prefix, as in `udf.newguid`. */
      readonly name: string;
      readonly written: Name;
      readonly operands: readonly Expression[];
      readonly isDistinct: boolean;
      readonly over?: Over;
    }
);

export type ExpressionOf<Kind extends Expression['kind']> = Expression & { readonly kind: Kind };
export type Call = ExpressionOf<'call'>;

export interface Over {
  readonly partitionBy: readonly Expression[];
  readonly orderBy: readonly { readonly value: Expression; readonly isDescending: boolean }[];
  /** This is the call of DURATION. */
  readonly limit?: Expression;
  readonly when?: Expression;
}

export interface Item {
  readonly value: Expression;
  readonly alias?: Name;
}

export interface Source {
  readonly span: Span;
  readonly from: Name | Query;
  readonly alias?: Name;
  readonly timestampBy?: { readonly value: Expression; readonly over: readonly Expression[] };
  readonly partitionBy: readonly Expression[];
}

export interface Join {
  readonly kind: 'join';
  readonly isOuter: boolean;
  readonly source: Source;
  readonly on: Expression;
}

export interface Apply {
  readonly kind: 'apply';
  readonly isOuter: boolean;
  readonly call: Expression;
  readonly alias: Name;
}

export type Pattern =
  | { readonly kind: 'variable'; readonly name: Name }
  | { readonly kind: 'any' }
  | { readonly kind: 'sequence' | 'choice'; readonly parts: readonly Pattern[] }
  | { readonly kind: 'repeat'; readonly part: Pattern; readonly least: number; readonly most: number };

export interface Match {
  readonly span: Span;
  readonly limit: Expression;
  readonly partitionBy: readonly Expression[];
  readonly measures: readonly Item[];
  readonly pattern: Pattern;
  readonly definitions: readonly { readonly name: Name; readonly condition: Expression }[];
  readonly alias?: Name;
}

export interface Select {
  readonly span: Span;
  readonly items: readonly Item[];
  readonly into?: Name;
  readonly source: Source;
  readonly joins: readonly (Join | Apply)[];
  readonly match?: Match;
  readonly where?: Expression;
  readonly groupBy: readonly Expression[];
  readonly having?: Expression;
}

/** Several are joined by UNION. */
export interface Query {
  readonly selects: readonly Select[];
}

export interface Table {
  readonly name: Name;
  readonly columns: readonly { readonly name: string; readonly type: TypeName }[];
}

export interface Script {
  readonly tables: readonly Table[];
  readonly steps: readonly { readonly name: Name; readonly query: Query }[];
  readonly statements: readonly Query[];
}

export function partsOf(expression: Expression): Expression[] {
  const within = (member: unknown): Expression[] => {
    if (typeof member !== 'object' || member === null) return [];
    return 'kind' in member ? [member as Expression] : Object.values(member).flatMap(within);
  };
  return Object.values(expression).flatMap(within);
}

export const contains = (expression: Expression, test: (part: Expression) => boolean): boolean =>
  test(expression) || partsOf(expression).some((part) => contains(part, test));

export const conjunctsOf = (condition: Expression): Expression[] =>
  condition.kind === 'and' ? condition.operands.flatMap(conjunctsOf) : [condition];

/** Gives a bare name, in lower case. */
export const wordOf = (expression: Expression | undefined): string | undefined =>
  expression?.kind === 'path' && expression.names.length === 1 ? expression.names[0]?.toLowerCase() : undefined;
