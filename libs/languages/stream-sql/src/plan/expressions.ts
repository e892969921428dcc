import { joining } from '../columns/form.js';
import { comparing, literal, testOf, withForm } from '../columns/forms-of-expressions.js';
import { likeMatcher } from '../functions/like.js';
import { localesOf, type Evaluate, type Row } from '../run/row.js';
import type { Comparison, Expression, ExpressionOf } from '../syntax/tree.js';
import { invert, OPERATIONS } from '../values/arithmetic.js';
import { areEqual, compare } from '../values/compare.js';
import { cast, toBit, toText, type Locale } from '../values/convert.js';
import { unlessDataError } from '../values/data-error.js';
import { DateTime } from '../values/date-time.js';
import { fieldOf } from '../values/record.js';
import { interned } from '../values/short-texts.js';
import type { Present, Value } from '../values/value.js';
import { compileCall } from './calls.js';
import type { Context } from './context.js';

/** Gives meaning to names, and to whatever else depends on the clause. Nothing leaves the expression to the compiler. */
export type Scope = (expression: Expression, compiler: Compiler) => Evaluate | undefined;

const ORDERINGS: Record<Exclude<Comparison, '=' | '<>'>, (sign: number) => boolean> = {
  '<': (sign) => sign < 0,
  '<=': (sign) => sign <= 0,
  '>': (sign) => sign > 0,
  '>=': (sign) => sign >= 0,
};

/** Turns expressions into closures, so that nothing is looked up for each row. */
export class Compiler {
  constructor(
    readonly context: Context,
    private readonly scope: Scope,
  ) {}

  readonly compile = (expression: Expression): Evaluate => this.scope(expression, this) ?? this.#plain(expression);

  /** Gives true, false or NULL. */
  readonly condition = (expression: Expression): Evaluate =>
    ['compare', 'and', 'or', 'not', 'isNull', 'like', 'in', 'between'].includes(expression.kind)
      ? this.compile(expression)
      : this.#unary(expression, toBit);

  #plain(expression: Expression): Evaluate {
    const { query, locale } = this.context;
    switch (expression.kind) {
      case 'literal':
        return literal(typeof expression.value === 'string' ? interned(expression.value) : expression.value);
      case 'timestamp':
        return ({ time }) => DateTime.fromMicros(time);
      case 'member':
        return this.#unary(expression.operand, (value) => fieldOf(value, expression.name) ?? null);
      case 'not':
        return this.#unary(expression.operand, (value) => !toBit(value));
      case 'negate':
        return this.#unary(expression.operand, (value) => OPERATIONS['*'](value, -1));
      case 'invert':
        return this.#unary(expression.operand, invert);
      case 'cast':
      case 'tryCast': {
        const localeOf = localesOf(locale);
        const convert = (value: Present, row: Row) => cast(value, expression.type, localeOf(row));
        const attempt = (value: Present, row: Row) => unlessDataError(() => convert(value, row)) ?? null;
        return this.#unary(expression.operand, expression.kind === 'cast' ? convert : attempt);
      }
      case 'isNull': {
        const operand = this.compile(expression.operand);
        return (row, around) => operand(row, around) === null;
      }
      case 'and':
      case 'or': {
        const operands = expression.operands.map(this.condition);
        return withForm(joining(expression.kind, operands.map(testOf)), logic(operands, expression.kind === 'or'));
      }
      case 'compare':
        return this.#comparison(expression.operator, expression.left, expression.right);
      case 'between':
        return this.#range(expression);
      case 'calculate':
        return binary(this.compile(expression.left), this.compile(expression.right), OPERATIONS[expression.operator]);
      case 'like':
        return this.#like(expression);
      case 'in':
        return this.#membership(expression);
      case 'case':
        return this.#choice(expression);
      case 'call':
        return compileCall(expression, this.context, this.compile);
      case 'windowId':
        throw query.error(expression.span, 'System.Window() needs a GROUP BY.');
      case 'star':
      case 'path':
        throw query.error(expression.span, `${query.of(expression.span)} cannot be a value here.`);
    }
  }

  /** A window's id is a name, so its letter case never counts. */
  #localeFor(...compared: (Expression | undefined)[]): Locale {
    const { locale } = this.context;
    return compared.some((side) => side?.kind === 'windowId') ? { ...locale, ignoreCase: true } : locale;
  }

  #unary(expression: Expression, operation: (value: Present, row: Row) => Value): Evaluate {
    const operand = this.compile(expression);
    return (row, around) => {
      const value = operand(row, around);
      return value === null ? null : operation(value, row);
    };
  }

  #comparison(operator: Comparison, first: Expression, second: Expression): Evaluate {
    const locale = this.#localeFor(first, second);
    this.#warnOfNull(first, second);
    const left = this.compile(first);
    const right = this.compile(second);
    return withForm(comparing(left, operator, right, locale), binary(left, right, relationOf(operator, locale)));
  }

  /** The operand is compiled and evaluated once, since twice would double with each level of nesting. */
  #range({ operand, low, high }: ExpressionOf<'between'>): Evaluate {
    const { locale } = this.context;
    const localeOf = localesOf(locale);
    this.#warnOfNull(operand, low, high);
    const subject = this.compile(operand);
    const lowest = this.compile(low);
    const highest = this.compile(high);
    const bounds = [comparing(subject, '>=', lowest, locale), comparing(subject, '<=', highest, locale)];
    return withForm(joining('and', bounds), (row, around) => {
      const value = subject(row, around);
      if (value === null) return null;
      const least = lowest(row, around);
      if (least !== null && compare(value, least, localeOf(row)) < 0) return false;
      const most = highest(row, around);
      if (most !== null && compare(value, most, localeOf(row)) > 0) return false;
      return least === null || most === null ? null : true;
    });
  }

  #warnOfNull(...sides: Expression[]): void {
    const nothing = sides.find((side) => side.kind === 'literal' && side.value === null);
    if (nothing)
      this.context.query.note(
        'warning',
        nothing.span,
        'A comparison with NULL is never true. Write IS NULL or IS NOT NULL.',
      );
  }

  #like({ operand, pattern }: ExpressionOf<'like'>): Evaluate {
    let last: { pattern: Value; matches: (text: string) => boolean } | undefined;
    return binary(this.compile(operand), this.compile(pattern), (text, pattern) => {
      if (last?.pattern !== pattern)
        last = { pattern, matches: likeMatcher(toText(pattern), this.context.locale.ignoreCase ?? false) };
      return last.matches(toText(text));
    });
  }

  #membership(expression: ExpressionOf<'in'>): Evaluate {
    const locale = this.#localeFor(expression.operand);
    const localeOf = localesOf(locale);
    const operand = this.compile(expression.operand);
    const list = expression.list.map(this.compile);
    const tests = list.map((item) => comparing(operand, '=', item, locale));
    return withForm(joining('or', tests), (row, around) => {
      const value = operand(row, around);
      if (value === null) return null;
      let otherwise: Value = false;
      for (const item of list) {
        const other = item(row, around);
        if (other === null) otherwise = null;
        else if (areEqual(value, other, localeOf(row))) return true;
      }
      return otherwise;
    });
  }

  #choice(expression: ExpressionOf<'case'>): Evaluate {
    const localeOf = localesOf(this.#localeFor(expression.subject));
    const subject = expression.subject && this.compile(expression.subject);
    const branches = expression.branches.map(({ when, then }) => ({
      when: (subject ? this.compile : this.condition)(when),
      then: this.compile(then),
    }));
    const otherwise = expression.otherwise && this.compile(expression.otherwise);
    // The values after WHEN may differ in type, so one that cannot be compared is only not equal.
    const matches = (a: Value, b: Value, row: Row) =>
      a !== null && b !== null && unlessDataError(() => areEqual(a, b, localeOf(row)));
    return (row, around) => {
      const value = subject ? subject(row, around) : true;
      const chosen = branches.find(({ when }) => matches(value, when(row, around), row))?.then ?? otherwise;
      return chosen ? chosen(row, around) : null;
    };
  }
}

function binary(left: Evaluate, right: Evaluate, operation: (a: Present, b: Present, row: Row) => Value): Evaluate {
  return (row, around) => {
    const a = left(row, around);
    if (a === null) return null;
    const b = right(row, around);
    return b === null ? null : operation(a, b, row);
  };
}

function relationOf(operator: Comparison, locale: Locale): (a: Present, b: Present, row: Row) => boolean {
  const localeOf = localesOf(locale);
  if (operator === '=') return (a, b, row) => areEqual(a, b, localeOf(row));
  if (operator === '<>') return (a, b, row) => !areEqual(a, b, localeOf(row));
  const holds = ORDERINGS[operator];
  return (a, b, row) => holds(compare(a, b, localeOf(row)));
}

/** Logic has three values, and the first operand that is `decisive` decides. */
function logic(operands: readonly Evaluate[], decisive: boolean): Evaluate {
  return (row, around) => {
    let result: Value = !decisive;
    for (const operand of operands) {
      const value = operand(row, around);
      if (value === decisive) return decisive;
      if (value === null) result = null;
    }
    return result;
  };
}
