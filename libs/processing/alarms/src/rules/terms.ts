// What the syntax tree of a condition says about fields and limits.
import { ARITHMETIC, NOT, type Path, type Term } from '#languages/hub-query';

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
export function numericPathsIn(term: Term): Path[] {
  const parts = partsOf(term);
  const isOrdering = term.kind === 'compare' && term.operator in SIGNS;
  const meansNumbers =
    term.kind === 'apply'
      ? term.operation.takes.every((type) => type === 'number')
      : term.kind === 'compare' &&
        (isOrdering
          ? !parts.some((part) => isConstant(part, 'string'))
          : parts.some((part) => isConstant(part, 'number')));
  return parts.flatMap((part) => (part.kind !== 'path' ? numericPathsIn(part) : meansNumbers ? [part] : []));
}

export function boundsIn(term: Term, outerSign = 1): Bound[] {
  if (term.kind === 'logic' || isNegation(term))
    return partsOf(term).flatMap((part) => boundsIn(part, isNegation(term) ? -outerSign : outerSign));
  if (term.kind !== 'compare' || !(term.operator in SIGNS)) return [];
  const isLeftHigher = SIGNS[term.operator] === outerSign;
  const { left, right } = term;
  if (readsEvent(left)) return [{ reading: left, limit: right, sign: isLeftHigher ? 1 : -1 }];
  return readsEvent(right) ? [{ reading: right, limit: left, sign: isLeftHigher ? -1 : 1 }] : [];
}

/** Gives the condition for clearing: that the term is false even with each limit moved by the deadband. */
export function beyondDeadband(term: Term, deadband: number): Term {
  const widened = (part: Term, by: number): Term => {
    const { span } = part;
    if (part.kind === 'logic') return { ...part, operands: part.operands.map((each) => widened(each, by)) };
    if (part.kind === 'apply' && isNegation(part))
      return { ...part, operands: part.operands.map((each) => widened(each, -by)) };
    const sign = part.kind === 'compare' && SIGNS[part.operator];
    if (!sign) return part;
    const operands: Term[] = [part.right, { kind: 'constant', value: sign * by, span }];
    return { ...part, right: { kind: 'apply', operation: ARITHMETIC['-'], operands, span } };
  };
  return { kind: 'apply', operation: NOT, operands: [widened(term, deadband)], span: term.span };
}
