// What the syntax tree of a condition says about fields and limits.
import { ARITHMETIC, FUNCTIONS, NOT, type Path, type Term } from '#languages/hub-query';

/** A comparison by which a reading is too high, with the sign 1, or too low. */
export interface Bound {
  readonly reading: Term;
  readonly limit: Term;
  readonly sign: 1 | -1;
}

const SIGNS: Partial<Record<string, 1 | -1>> = { '>': 1, '>=': 1, '<': -1, '<=': -1 };

function partsOf(term: Term): readonly Term[] {
  if ('operands' in term) return term.operands;
  if (term.kind === 'compare') return [term.left, term.right];
  return 'operand' in term && term.operand ? [term.operand] : [];
}

export const pathsIn = (term: Term): Path[] => (term.kind === 'path' ? [term] : partsOf(term).flatMap(pathsIn));

export const isOfTwin = ({ root, isEscaped }: Path): boolean => !isEscaped && root.toLowerCase() === '$twin';
export const isField = ({ root, isEscaped }: Path): boolean => isEscaped || !root.startsWith('$');

const isNegation = (term: Term) => term.kind === 'apply' && term.operation === NOT;
const isConstant = (term: Term, type: string) => term.kind === 'constant' && typeof term.value === type;
const readsEvent = (term: Term) => pathsIn(term).some((path) => !isOfTwin(path));

/** Gives the paths that stand where a number is meant. */
export const numericPathsIn = (term: Term): Path[] =>
  partsOf(term).flatMap((part) => (part.kind !== 'path' ? numericPathsIn(part) : takesNumbers(term) ? [part] : []));

function takesNumbers(term: Term): boolean {
  if (term.kind === 'apply') return term.operation.takes.every((type) => type === 'number');
  if (term.kind === 'in') return term.list.every((item) => typeof item === 'number');
  if (term.kind !== 'compare') return false;
  const has = (type: string) => partsOf(term).some((part) => isConstant(part, type));
  return term.operator in SIGNS ? !has('string') : has('number');
}

const PRODUCTS = [
  ARITHMETIC['*'],
  ARITHMETIC['/'],
  ...['POWER', 'SQUARE'].flatMap((name) => FUNCTIONS.get(name) ?? []),
];

export const productIn = (term: Term): Term | undefined =>
  term.kind === 'apply' && PRODUCTS.includes(term.operation) ? term : partsOf(term).map(productIn).find(Boolean);

export function boundsIn(term: Term, outerSign = 1): Bound[] {
  if (term.kind === 'logic' || isNegation(term))
    return partsOf(term).flatMap((part) => boundsIn(part, isNegation(term) ? -outerSign : outerSign));
  if (term.kind !== 'compare' || !(term.operator in SIGNS)) return [];
  const isLeftHigher = SIGNS[term.operator] === outerSign;
  const { left, right } = term;
  if (readsEvent(left)) return [{ reading: left, limit: right, sign: isLeftHigher ? 1 : -1 }];
  return readsEvent(right) ? [{ reading: right, limit: left, sign: isLeftHigher ? -1 : 1 }] : [];
}

/** Gives the condition for clearing: that the term is false even with these limits moved by the deadband. */
export function beyondDeadband(term: Term, bounds: readonly Bound[], deadband: number): Term {
  const widened = (part: Term, by: number): Term => {
    const { span } = part;
    if (part.kind === 'logic') return { ...part, operands: part.operands.map((each) => widened(each, by)) };
    if (part.kind === 'apply' && isNegation(part))
      return { ...part, operands: part.operands.map((each) => widened(each, -by)) };
    const sign = part.kind === 'compare' && SIGNS[part.operator];
    if (!sign || !bounds.some(({ reading }) => partsOf(part).includes(reading))) return part;
    const operands: Term[] = [part.right, { kind: 'constant', value: sign * by, span }];
    return { ...part, right: { kind: 'apply', operation: ARITHMETIC['-'], operands, span } };
  };
  return { kind: 'apply', operation: NOT, operands: [widened(term, deadband)], span: term.span };
}
