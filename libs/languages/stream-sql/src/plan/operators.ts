// These are the operators that most queries use on every event. Numbers and plain text take no objects here.
import { areSame, Bytes, isNumberKind, Kind } from '#core/scanner';
import { areSameText, isNull, TIME, type Column } from '../rows/column.js';
import { binary, computed, setKinds, where, type Evaluate, type QuickRows } from '../rows/evaluate.js';
import { scratch } from '../rows/scratch.js';
import type { Arithmetic, Comparison } from '../syntax/tree.js';
import { OPERATIONS } from '../values/arithmetic.js';
import { areEqual, compare } from '../values/compare.js';
import type { Locale } from '../values/convert.js';

const LESS = 1;
const EQUAL = 2;
const MORE = 4;
const HOLDS_FOR: Record<Comparison, number> = {
  '<': LESS,
  '<=': LESS | EQUAL,
  '=': EQUAL,
  '<>': LESS | MORE,
  '>=': MORE | EQUAL,
  '>': MORE,
};
const outcomeOf = (a: number, b: number) => (a < b ? LESS : a > b ? MORE : EQUAL);

export function comparison(left: Evaluate, operator: Comparison, right: Evaluate, locale: Locale): Evaluate {
  const holdsFor = HOLDS_FOR[operator];
  const isEquality = operator === '=' || operator === '<>';
  const comparesBytes = isEquality && !locale.ignoreCase;
  const quickRows: QuickRows = (out, a, b, selection, mask) => {
    const others: number[] = [];
    for (let at = 0; at < selection.length; at++) {
      const row = selection[at]!;
      const first = a.kinds[row]!;
      const second = b.kinds[row & mask]!;
      let outcome = 0;
      if (isNumberKind(first) ? isNumberKind(second) : first === TIME && second === TIME)
        outcome = outcomeOf(a.numbers[row]!, b.numbers[row & mask]!);
      else if (comparesBytes && first === Kind.text && second === Kind.text)
        outcome = areSameText(a, b, row, row & mask) ? EQUAL : MORE;
      else others.push(row);
      out.kinds[row] = holdsFor & outcome ? Kind.true : Kind.false;
    }
    return others;
  };
  return binary(
    left,
    right,
    (a, b, rows, row) => {
      const own = rows.localeAt(row, locale);
      return (holdsFor & (isEquality ? (areEqual(a, b, own) ? EQUAL : MORE) : outcomeOf(compare(a, b, own), 0))) !== 0;
    },
    quickRows,
  );
}

/** A pattern that only says how a text begins is tried on the bytes, where those have no escapes. */
export function likeOnBytes(pattern: string): ((out: Column, texts: Column, row: number) => boolean) | undefined {
  if (!/^[^%_[]*%$/.test(pattern) || !pattern.isWellFormed()) return undefined;
  const { view } = new Bytes(Buffer.from(pattern.slice(0, -1)));
  const length = view.byteLength;
  return (out, { kinds, sources, starts, ends }, row) => {
    if (kinds[row] !== Kind.text) return false;
    const isLike = ends[row]! - starts[row]! >= length && areSame(sources[row]!.view, starts[row]!, view, 0, length);
    out.kinds[row] = isLike ? Kind.true : Kind.false;
    return true;
  };
}

/** Logic has three values, and the first operand that is `decisive` decides. Later ones are not worked out. */
export function logic(operands: readonly Evaluate[], decisive: boolean): Evaluate {
  const deciding = decisive ? Kind.true : Kind.false;
  return computed((out, rows, selection) => {
    const { columnsLent } = scratch;
    let open = selection;
    setKinds(out, selection, decisive ? Kind.false : Kind.true);
    for (let at = 0; at < operands.length && open.length > 0; at++) {
      const verdicts = operands[at]!(rows, open);
      for (const row of open) {
        const kind = verdicts.kinds[row]!;
        if (kind === deciding || isNull(kind)) out.kinds[row] = Math.max(kind, Kind.null);
      }
      open = where(verdicts, open, ~(1 << deciding));
      scratch.columnsLent = columnsLent;
    }
  });
}

/** The operand is worked out once however often `use` reads it, since twice would double with each level of nesting. */
export function sharing(operand: Evaluate, use: (shared: Evaluate) => Evaluate): Evaluate {
  let column: Column;
  const evaluate = use(() => column);
  return (rows, selection) => {
    column = operand(rows, selection);
    return evaluate(rows, selection);
  };
}

const ON_DOUBLES: Partial<Record<Arithmetic, (a: number, b: number) => number>> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
};

/** What is out of range, or is a fraction of two whole numbers, is left to the rules. */
export function calculation(left: Evaluate, operator: Arithmetic, right: Evaluate): Evaluate {
  const onDoubles = ON_DOUBLES[operator];
  const quickRows: QuickRows | undefined =
    onDoubles &&
    ((out, a, b, selection, mask) =>
      selection.filter((row) => {
        if (!isNumberKind(a.kinds[row]!) || !isNumberKind(b.kinds[row & mask]!)) return true;
        const kind = Math.max(a.kinds[row]!, b.kinds[row & mask]!);
        const result = onDoubles(a.numbers[row]!, b.numbers[row & mask]!) + 0;
        out.setNumber(row, kind, result);
        return !(kind === Kind.float ? Number.isFinite(result) : Number.isSafeInteger(result));
      }));
  return binary(left, right, OPERATIONS[operator], quickRows);
}
