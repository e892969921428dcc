import { comparableTypes, COMPARISONS, TYPE_TESTS, type Operation } from './operations.js';
import type { Parsed, Path, Step, Term, TermOf } from './tree.js';

/** Gives a JSON value, or undefined. */
export type Evaluator<Subject> = (subject: Subject) => unknown;

const typeOf = (value: unknown): string => (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value);

const fits = (value: unknown, type: Operation['takes'][number] | undefined) =>
  type === 'numeral' ? typeof value === 'string' || typeof value === 'number' : typeof value === type;

function memberOf(value: unknown, step: Step): unknown {
  if (typeOf(value) !== (typeof step === 'number' ? 'array' : 'object')) return undefined;
  return Object.hasOwn(value as object, step) ? (value as Record<Step, unknown>)[step] : undefined;
}

export const memberAt = (value: unknown, steps: readonly Step[]): unknown => steps.reduce(memberOf, value);

/** Checks types as IoT Hub does. `valueAt` gives a path its meaning. */
export function compileCondition<Subject>(
  { tree, text }: Parsed<Term>,
  valueAt: (path: Path) => Evaluator<Subject>,
): Evaluator<Subject> {
  function compile(term: Term): Evaluator<Subject> {
    switch (term.kind) {
      case 'constant': {
        const { value } = term;
        return () => value;
      }
      case 'path':
        return valueAt(term);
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
  const compare = COMPARISONS[operator];
  const types: readonly string[] = comparableTypes(operator);
  return (subject) => {
    const a = left(subject);
    if (a === undefined) return undefined;
    const b = right(subject);
    if (typeof a === 'number') return typeof b === 'number' ? compare(a, b) : undefined;
    if (typeof a === 'string') return typeof b === 'string' ? compare(a, b) : undefined;
    const type = typeOf(a);
    return type === typeOf(b) && types.includes(type) ? compare(a as boolean | null, b as boolean | null) : undefined;
  };
}

function application<Subject>(
  { takes, compute }: Operation,
  operands: readonly Evaluator<Subject>[],
): Evaluator<Subject> {
  const values = operands.map((): unknown => undefined);
  return (subject) => {
    let index = 0;
    for (const operand of operands) if (!fits((values[index] = operand(subject)), takes[index++])) return undefined;
    const result = compute(values[0] as never, values[1] as never, values[2] as never);
    // Adding 0 turns -0 into 0.
    return typeof result !== 'number' ? result : Number.isFinite(result) ? result + 0 : undefined;
  };
}
