import { compileFormula, type Scalar } from '#languages/stream-sql/formula';
import { comparableTypes, TYPE_TESTS, type Operation } from './operations.js';
import type { Parsed, Path, Step, Term, TermOf } from './tree.js';

/** Gives a JSON value, or undefined. */
export type Evaluator<Subject> = (subject: Subject) => unknown;

const OPERANDS = ['a', 'b', 'c'];

const typeOf = (value: unknown): string => (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value);

const fits = (value: unknown, type: Operation['takes'][number]) =>
  type === 'numeral' ? typeof value === 'string' || typeof value === 'number' : typeof value === type;

function memberOf(value: unknown, step: Step): unknown {
  if (typeOf(value) !== (typeof step === 'number' ? 'array' : 'object')) return undefined;
  return Object.hasOwn(value as object, step) ? (value as Record<Step, unknown>)[step] : undefined;
}

/** Checks types as IoT Hub does, and leaves the computing to Stream SQL. `rootOf` gives the first name of a path its meaning. */
export function compileCondition<Subject>(
  { tree, text }: Parsed<Term>,
  rootOf: (path: Path) => Evaluator<Subject>,
): Evaluator<Subject> {
  function compile(term: Term): Evaluator<Subject> {
    switch (term.kind) {
      case 'constant':
        return () => term.value;
      case 'path': {
        const root = rootOf(term);
        return (subject) => term.steps.reduce(memberOf, root(subject));
      }
      case 'logic':
        return logic(term.operands.map(compile), term.operator === 'OR');
      case 'compare':
        return comparison(term, compile(term.left), compile(term.right));
      case 'in': {
        const operand = compile(term.operand);
        const list = new Set<unknown>(term.list);
        const types: readonly string[] = TYPE_TESTS.IS_PRIMITIVE;
        return (subject) => {
          const value = operand(subject);
          return types.includes(typeOf(value)) ? list.has(value) : undefined;
        };
      }
      case 'is': {
        const operand = compile(term.operand);
        const types: readonly string[] = TYPE_TESTS[term.test];
        return (subject) => types.includes(typeOf(operand(subject)));
      }
      case 'apply':
        return application(term.operation, term.operands.map(compile));
      case 'aggregate':
        throw text.error(term.span, `${term.name} belongs in a twin query. A condition sees one message.`);
    }
  }
  return compile(tree);
}

/** The first operand that is `decisive` decides, so a body is not parsed if a property settles the matter. */
function logic<Subject>(operands: readonly Evaluator<Subject>[], decisive: boolean): Evaluator<Subject> {
  return (subject) => {
    let result: boolean | undefined = !decisive;
    for (const operand of operands) {
      const value = operand(subject);
      if (value === decisive) return decisive;
      if (value !== !decisive) result = undefined;
    }
    return result;
  };
}

function comparison<Subject>(
  { operator }: TermOf<'compare'>,
  left: Evaluator<Subject>,
  right: Evaluator<Subject>,
): Evaluator<Subject> {
  const formula = compileFormula(`a ${operator} b`, OPERANDS);
  const types: readonly string[] = comparableTypes(operator);
  return (subject) => {
    const a = left(subject);
    const b = right(subject);
    const type = typeOf(a);
    if (type !== typeOf(b) || !types.includes(type)) return undefined;
    return a === null ? operator === '=' : formula([a, b] as Scalar[]);
  };
}

function application<Subject>(
  { takes, streamSql }: Operation,
  operands: readonly Evaluator<Subject>[],
): Evaluator<Subject> {
  const formula = compileFormula(streamSql, OPERANDS);
  return (subject) => {
    const values = operands.map((operand) => operand(subject));
    return takes.every((type, index) => fits(values[index], type)) ? formula(values as Scalar[]) : undefined;
  };
}
