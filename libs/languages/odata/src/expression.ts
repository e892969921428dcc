import { isoParts, lastOf } from '#core/base';
import { Clock, plainDecimal, Refusal, type ScalarType } from '#core/definitions';
import { invalidQuery } from './model.js';
import type { Tokens } from './tokens.js';
import { unsupportedFunction } from './unsupported.js';

export type ValueType = ScalarType | 'TimeOfDay' | 'Duration' | 'Null';

/** These go from the loosest to the tightest. */
const OPERATORS = [
  ['or'],
  ['and'],
  ['eq', 'ne'],
  ['gt', 'ge', 'lt', 'le'],
  ['add', 'sub'],
  ['mul', 'div', 'divby', 'mod'],
] as const;
export type Operator = (typeof OPERATORS)[number][number];

export type Literal = { readonly kind: 'literal'; readonly type: ValueType; readonly text: string };

export type Expression =
  | Literal
  | { readonly kind: 'path'; readonly names: readonly string[] }
  | { readonly kind: 'not' | 'negative'; readonly operand: Expression }
  | { readonly kind: 'binary'; readonly operator: Operator; readonly left: Expression; readonly right: Expression }
  | { readonly kind: 'in'; readonly operand: Expression; readonly values: readonly Literal[] }
  | { readonly kind: 'call'; readonly name: string; readonly operands: readonly Expression[] }
  | {
      readonly kind: 'any' | 'all';
      readonly names: readonly string[];
      readonly variable?: string;
      readonly test?: Expression;
    };

export function readExpression(tokens: Tokens, level = 0): Expression {
  const operators: readonly Operator[] | undefined = OPERATORS[level];
  if (!operators) return readUnary(tokens);
  let left = readExpression(tokens, level + 1);
  for (let operator; (operator = operators.find((word) => tokens.skip(word)));) {
    left = { kind: 'binary', operator, left, right: readExpression(tokens, level + 1) };
  }
  return left;
}

function readUnary(tokens: Tokens): Expression {
  const kind = tokens.skip('not') ? 'not' : tokens.skip('-') ? 'negative' : undefined;
  if (kind) return { kind, operand: tokens.sees('(') ? readUnary(tokens) : tokens.nested(() => readUnary(tokens)) };
  const operand = readPrimary(tokens);
  if (tokens.skip('has')) throw invalidQuery('has is for enumerations, and no property is one.', 'Use eq, in or any.');
  if (!tokens.skip('in')) return operand;
  const value = () => {
    const literal = readLiteral(tokens);
    if (!literal) throw tokens.unexpected('a value');
    return literal;
  };
  return {
    kind: 'in',
    operand,
    values: tokens.inParentheses(() => (tokens.sees(')') ? [] : tokens.separated(',', value))),
  };
}

function readPrimary(tokens: Tokens): Expression {
  const literal = readLiteral(tokens);
  if (literal) return literal;
  if (tokens.sees('(')) return tokens.inParentheses(() => readExpression(tokens));
  if (tokens.peek().kind !== 'word') throw tokens.unexpected('a property or a value');

  const path = tokens.separated('/', () => tokens.name());
  if (!tokens.sees('(')) return { kind: 'path', names: path };
  const names = path.slice(0, -1);
  const name = lastOf(path).toLowerCase();
  if (names.length === 0) {
    // This comes before its operands, which may have a syntax of their own.
    const unsupported = unsupportedFunction(name);
    if (unsupported) throw unsupported;
    const read = () => (tokens.sees(')') ? [] : tokens.separated(',', () => readExpression(tokens)));
    return { kind: 'call', name, operands: tokens.inParentheses(read) };
  }
  if (name !== 'any' && name !== 'all') throw invalidQuery(`A collection has any, all and $count, but no "${name}".`);
  return tokens.inParentheses((): Expression => {
    if (name === 'any' && tokens.sees(')')) return { kind: name, names };
    const variable = tokens.name();
    tokens.expect(':');
    return { kind: name, names, variable, test: readExpression(tokens) };
  });
}

function readLiteral(tokens: Tokens): Literal | undefined {
  const { kind, text } = tokens.peek();
  const literal = (type: ValueType, value: string | Refusal | undefined): Literal => {
    if (typeof value !== 'string') throw invalidQuery(value?.reason ?? `${text} is not a valid ${type}.`);
    tokens.take();
    return { kind: 'literal', type, text: value };
  };
  switch (kind) {
    case 'string':
      return literal('String', text.slice(1, -1).replaceAll("''", "'"));
    case 'number':
      return literal(/^[-+]?\d+l?$/i.test(text) ? 'Long' : 'Decimal', plainDecimal(text.replace(/[mldf]$/i, '')));
    case 'day':
      return literal('Date', isoParts(text)?.date);
    case 'time': {
      // A "+" that was not percent-encoded arrives as a space.
      const parts = isoParts(text.replace(' ', '+'));
      return literal(
        'DateTime',
        parts &&
          (parts.offsetMs !== undefined ? new Clock().fromParts(parts) : new Refusal(`${text} needs Z or an offset.`)),
      );
    }
    case 'timeOfDay':
      return literal('TimeOfDay', /^([01]?\d|2[0-3])(:[0-5]\d){1,2}(\.\d+)?$/.exec(text)?.[0]);
    case 'duration':
      return literal('Duration', intervalOf(text));
    case 'word':
      return /^(true|false)$/i.test(text)
        ? literal('Boolean', text.toLowerCase())
        : text === 'null'
          ? literal('Null', '')
          : undefined;
    default:
      return undefined;
  }
}

const DURATION = /'([-+]?)P(?!')(?:(\d+)D)?(?:T(?!')(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?'/i;

/** Gives the length of a duration, from the text of its literal. */
export function secondsOf(interval: string): number {
  const [days = 0, hours = 0, minutes = 0, seconds = 0] = interval.match(/[\d.]+/g)?.map(Number) ?? [];
  return (interval.endsWith('ago') ? -1 : 1) * (((days * 24 + hours) * 60 + minutes) * 60 + seconds);
}

/** Spells it as Postgres reads an interval. */
function intervalOf(duration: string): string | Refusal {
  const [found, sign, days = 0, hours = 0, minutes = 0, seconds = 0] = DURATION.exec(duration) ?? [];
  if (!found)
    return new Refusal(
      `${duration} is no duration. It has days, hours, minutes and seconds, as in duration'P1DT2H3M4.5S'.`,
    );
  return `${days} days ${hours} hours ${minutes} minutes ${seconds} seconds${sign === '-' ? ' ago' : ''}`;
}
