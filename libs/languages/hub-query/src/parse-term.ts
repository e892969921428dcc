import { itemAt } from '#core/base';
import { suggestion, type Span, type Token } from '#languages/syntax';
import { ARITHMETIC, CONCAT, FUNCTIONS, NEGATE, NOT, TYPE_TESTS, type Operation, type TypeTest } from './operations.js';
import type { Tokens } from './tokens.js';
import type { Aggregate, Comparison, Constant, Step, Term } from './tree.js';

const COMPARISONS = new Map<string, Comparison>([
  ...(['=', '<>', '<', '<=', '>', '>='] as const).map((operator) => [operator, operator] as const),
  ['!=', '<>'],
]);
/** These go from the loosest to the tightest. */
const LEVELS = [
  ['+', '-'],
  ['*', '/', '%'],
] as const;
const NAMED_CONSTANTS = new Map<string, Constant>(
  Object.entries({ TRUE: true, FALSE: false, NULL: null, UNDEFINED: undefined }),
);
const AGGREGATES: readonly Aggregate[] = ['COUNT', 'SUM', 'AVG', 'MIN', 'MAX'];
const RESERVED = new Set(['SELECT', 'FROM', 'WHERE', 'AS', 'AND', 'OR', 'NOT', 'IN', 'NIN']);
const FOREIGN_OPERATORS = new Map([
  ['==', 'Write = to compare.'],
  ['LIKE', 'Use STARTSWITH, ENDSWITH or CONTAINS.'],
]);

const applied = (operation: Operation, operands: Term[], span: Span): Term => ({
  kind: 'apply',
  operation,
  operands,
  span,
});

export function readTerm(tokens: Tokens): Term {
  const chain = (operator: 'AND' | 'OR', read: () => Term): Term => {
    const operands = tokens.separated(operator, read);
    return operands.length === 1 ? operands[0] : { kind: 'logic', operator, operands, span: tokens.since(operands[0]) };
  };
  return chain('OR', () => chain('AND', () => readNegation(tokens)));
}

function readNegation(tokens: Tokens): Term {
  const first = tokens.peek();
  if (!tokens.skip('NOT')) return readPredicate(tokens, readArithmetic(tokens));
  return applied(NOT, [tokens.nested(() => readNegation(tokens))], tokens.since(first));
}

function readPredicate(tokens: Tokens, left: Term): Term {
  const { key } = tokens.peek();
  if (FOREIGN_OPERATORS.has(key)) throw tokens.refuse(`There is no operator ${key}. ${FOREIGN_OPERATORS.get(key)}`);
  const operator = COMPARISONS.get(key);
  if (operator && tokens.take())
    return { kind: 'compare', operator, left, right: readArithmetic(tokens), span: tokens.since(left) };

  const negated = (isNegated: boolean, test: Term) => (isNegated ? applied(NOT, [test], test.span) : test);
  if (tokens.skip('IS')) return negated(!tokens.skip('NOT'), readHasValue(tokens, left));
  if (tokens.sees('BETWEEN') || tokens.sees('NOT', 'BETWEEN'))
    return negated(tokens.skip('NOT'), readRange(tokens, left));
  const isNegated = tokens.skip('NIN') || tokens.skip('NOT', 'IN');
  if (!isNegated && !tokens.skip('IN')) return left;
  const list = tokens.skip('(') ? readList(tokens, ')') : (tokens.expect('['), readList(tokens, ']'));
  return negated(isNegated, { kind: 'in', operand: left, list, span: tokens.since(left) });
}

/** As in SQL, what is missing is NULL too. */
function readHasValue(tokens: Tokens, operand: Term): Term {
  tokens.expect('NULL');
  return { kind: 'is', test: 'IS_NOT_NULL', operand, span: tokens.since(operand) };
}

function readRange(tokens: Tokens, left: Term): Term {
  const bound = (keyword: string, operator: Comparison): Term => {
    tokens.expect(keyword);
    return { kind: 'compare', operator, left, right: readArithmetic(tokens), span: tokens.since(left) };
  };
  // The operand counts twice, so nesting it in another range would double the work with each level.
  if (/\bBETWEEN\b/i.test(tokens.query.of(left.span))) throw tokens.refuse('One BETWEEN cannot hold another.');
  const operands = [bound('BETWEEN', '>='), bound('AND', '<=')];
  return { kind: 'logic', operator: 'AND', operands, span: tokens.since(left) };
}

function readList(tokens: Tokens, closing: string): Constant[] {
  const readConstant = () => {
    const term = readUnary(tokens);
    if (term.kind === 'constant') return term.value;
    throw tokens.query.error(term.span, "A list holds only constants, such as 'text' and 5.");
  };
  const list = tokens.sees(closing) ? [] : tokens.nested(() => tokens.separated(',', readConstant));
  tokens.expect(closing);
  return list;
}

function readArithmetic(tokens: Tokens): Term {
  const combine = (symbol: keyof typeof ARITHMETIC, left: Term, right: Term) =>
    applied(ARITHMETIC[symbol], [left, right], tokens.since(left));
  return tokens.operations(LEVELS, () => readUnary(tokens), combine);
}

function readUnary(tokens: Tokens): Term {
  const first = tokens.peek();
  if (!tokens.skip('-')) return readPrimary(tokens);
  const operand = tokens.nested(() => readUnary(tokens));
  const span = tokens.since(first);
  return operand.kind === 'constant' && typeof operand.value === 'number'
    ? { kind: 'constant', value: 0 - operand.value, span }
    : applied(NEGATE, [operand], span);
}

function readPrimary(tokens: Tokens): Term {
  const first = tokens.peek();
  const { kind, key, text } = first;
  const constant = (value: Constant): Term => ({ kind: 'constant', value, span: tokens.take().span });
  if (kind === 'string') return constant(text);
  if (kind === 'number' && !Number.isFinite(Number(text))) throw tokens.refuse('This number is too large.');
  if (kind === 'number') return constant(Number(text));
  if (NAMED_CONSTANTS.has(key)) return constant(NAMED_CONSTANTS.get(key));
  if (tokens.skip('[')) return { kind: 'constant', value: readList(tokens, ']'), span: tokens.since(first) };
  if (tokens.sees('(')) return { ...tokens.inParentheses(() => readTerm(tokens)), span: tokens.since(first) };
  if (RESERVED.has(key)) throw tokens.unexpected('a value');
  const root = readName(tokens, 'a value');
  if (kind === 'word' && tokens.skip('(')) return readCall(tokens, first);
  return { kind: 'path', root, isEscaped: kind === 'escaped', steps: readSteps(tokens), span: tokens.since(first) };
}

export function readName(tokens: Tokens, what: string): string {
  if (!['word', 'escaped'].includes(tokens.peek().kind)) throw tokens.unexpected(what);
  return tokens.take().text;
}

export function readWhole(tokens: Tokens, what: string): number {
  const { kind, text } = tokens.peek();
  if (kind !== 'number' || !Number.isSafeInteger(Number(text))) throw tokens.unexpected(what);
  return Number(tokens.take().text);
}

function readSteps(tokens: Tokens): Step[] {
  const steps: Step[] = [];
  for (;;) {
    if (tokens.skip('.')) steps.push(readName(tokens, 'a name, or an unusual one in [[double brackets]]'));
    else if (tokens.skip('[')) {
      steps.push(tokens.peek().kind === 'string' ? tokens.take().text : readWhole(tokens, 'an index, counted from 0'));
      tokens.expect(']');
    } else return steps;
  }
}

function readCall(tokens: Tokens, written: Token): Term {
  const { key: name } = written;
  const known = [...FUNCTIONS.keys(), ...Object.keys(TYPE_TESTS), ...AGGREGATES];
  const refuse = (problem: string) => tokens.query.error(written.span, problem);
  if (!known.includes(name)) throw refuse(`There is no function ${written.text}.${suggestion(name, known)}`);

  const hasNone = (name === 'COUNT' && tokens.skip('*')) || tokens.sees(')');
  const operands = hasNone ? [] : tokens.nested(() => tokens.separated(',', () => readTerm(tokens)));
  tokens.expect(')');
  const span = tokens.since(written);
  const wrongCount = (counts: string) =>
    refuse(`${name} takes ${counts} argument${counts === '1' ? '' : 's'}, not ${operands.length}.`);

  if (name === 'CONCAT') {
    if (operands.length < 2) throw wrongCount('2 or more');
    return joined(operands, span);
  }
  const overloads = FUNCTIONS.get(name);
  if (overloads) {
    const operation = overloads.find(({ takes }) => takes.length === operands.length);
    if (!operation) throw wrongCount(overloads.map(({ takes }) => takes.length).join(' or '));
    return applied(operation, operands, span);
  }
  const [operand] = operands;
  if (operands.length > 1 || (!operand && name !== 'COUNT')) throw wrongCount('1');
  return operand && name in TYPE_TESTS
    ? { kind: 'is', test: name as TypeTest, operand, span }
    : { kind: 'aggregate', name: name as Aggregate, operand, span };
}

/** Joins by halves, so that many parts make no deep tree. */
function joined(parts: Term[], span: Span): Term {
  const half = parts.length >> 1;
  if (half === 0) return itemAt(parts, 0);
  return applied(CONCAT, [joined(parts.slice(0, half), span), joined(parts.slice(half), span)], span);
}
