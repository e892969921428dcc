import { Kind } from '#core/scanner';
import { likeMatcher } from '../functions/like.js';
import { isNull, TIME } from '../rows/column.js';
import { binary, BITS, computed, converting, literal, setKinds, TRUE, where, type Evaluate } from '../rows/evaluate.js';
import { memberOf } from '../rows/records.js';
import type { Rows } from '../rows/rows.js';
import { scratch } from '../rows/scratch.js';
import { setUsualTime } from '../rows/times.js';
import type { Comparison, Expression, ExpressionOf } from '../syntax/tree.js';
import { invert } from '../values/arithmetic.js';
import { areEqual } from '../values/compare.js';
import { cast, toBit, toText, type Locale } from '../values/convert.js';
import { unlessDataError } from '../values/data-error.js';
import type { Present, TypeName, Value } from '../values/value.js';
import { compileCall } from './calls.js';
import type { Context } from './context.js';
import { inZone } from './in-zone.js';
import { calculation, comparison, likeOnBytes, logic, sharing } from './operators.js';

/** Gives meaning to names, and to whatever else depends on the clause. Nothing leaves the expression to the compiler. */
export type Scope = (expression: Expression, compiler: Compiler) => Evaluate | undefined;

/** A cast leaves cells of these kinds as they are. */
const KINDS_OF: Record<TypeName, number> = {
  bigint: 1 << Kind.integer,
  float: 1 << Kind.float,
  'nvarchar(max)': (1 << Kind.text) | (1 << Kind.escapedText),
  datetime: 1 << TIME,
  bit: BITS,
  record: 1 << Kind.record,
  array: 1 << Kind.array,
};

const rowTime = computed((out, rows, selection) => {
  for (const row of selection) out.setNumber(row, TIME, rows.timeAt(row));
});

/** Turns expressions into functions that each loop over a batch. */
export class Compiler {
  constructor(
    readonly context: Context,
    private readonly scope: Scope,
  ) {}

  readonly compile = (expression: Expression): Evaluate => this.scope(expression, this) ?? this.#plain(expression);

  /** Gives true, false or NULL. */
  readonly condition = (expression: Expression): Evaluate => converting(this.compile(expression), toBit, BITS);

  #plain(expression: Expression): Evaluate {
    const { query, locale } = this.context;
    switch (expression.kind) {
      case 'literal':
        return literal(expression.value);
      case 'timestamp':
        return rowTime;
      case 'member': {
        const operand = this.compile(expression.operand);
        return (rows, selection) => memberOf(operand(rows, selection), [expression.name], rows, selection);
      }
      case 'not':
        return converting(this.compile(expression.operand), (value) => !toBit(value));
      case 'negate':
        return calculation(this.compile(expression.operand), '*', literal(-1));
      case 'invert':
        return converting(this.compile(expression.operand), invert);
      case 'cast':
      case 'tryCast': {
        const { kind, type, operand } = expression;
        const convert = (value: Present, rows: Rows, row: number) => cast(value, type, rows.localeAt(row, locale));
        const attempt: typeof convert = (...given) => unlessDataError(() => convert(...given)) ?? null;
        const quickly = type === 'datetime' ? setUsualTime : undefined;
        return converting(this.compile(operand), kind === 'cast' ? convert : attempt, KINDS_OF[type], quickly);
      }
      case 'isNull': {
        const operand = this.compile(expression.operand);
        return computed((out, rows, selection) => {
          const { kinds } = operand(rows, selection);
          for (const row of selection) out.kinds[row] = isNull(kinds[row] ?? Kind.null) ? Kind.true : Kind.false;
        });
      }
      case 'and':
      case 'or':
        return logic(expression.operands.map(this.condition), expression.kind === 'or');
      case 'compare':
        return this.#comparison(expression.operator, expression.left, expression.right);
      case 'between':
        return this.#range(expression);
      case 'calculate':
        return calculation(this.compile(expression.left), expression.operator, this.compile(expression.right));
      case 'like':
        return this.#like(expression);
      case 'in':
        return this.#membership(expression);
      case 'case':
        return this.#choice(expression);
      case 'inZone':
        return inZone(expression, this.context, this.compile);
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

  #comparison(operator: Comparison, first: Expression, second: Expression): Evaluate {
    this.#warnOfNull(first, second);
    return comparison(this.compile(first), operator, this.compile(second), this.#localeFor(first, second));
  }

  #range({ operand, low, high }: ExpressionOf<'between'>): Evaluate {
    const { locale } = this.context;
    this.#warnOfNull(operand, low, high);
    return sharing(this.compile(operand), (own) =>
      logic(
        [comparison(own, '>=', this.compile(low), locale), comparison(own, '<=', this.compile(high), locale)],
        false,
      ),
    );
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
    const isLike = (text: Present, pattern: Present) => {
      if (last?.pattern !== pattern)
        last = { pattern, matches: likeMatcher(toText(pattern), this.context.locale.ignoreCase ?? false) };
      return last.matches(toText(text));
    };
    const fixed = pattern.kind === 'literal' ? pattern.value : null;
    const quickly = typeof fixed === 'string' && !this.context.locale.ignoreCase ? likeOnBytes(fixed) : undefined;
    if (fixed !== null) return converting(this.compile(operand), (text) => isLike(text, fixed), 0, quickly);
    return binary(this.compile(operand), this.compile(pattern), isLike);
  }

  #membership({ operand, list }: ExpressionOf<'in'>): Evaluate {
    const locale = this.#localeFor(operand);
    const tests = (own: Evaluate) => list.map((item) => comparison(own, '=', this.compile(item), locale));
    return sharing(this.compile(operand), (own) => logic(tests(own), true));
  }

  #choice({ subject, branches, otherwise }: ExpressionOf<'case'>): Evaluate {
    const locale = this.#localeFor(subject);
    const choose = (testOf: (when: Expression) => Evaluate) =>
      firstBranch([
        ...branches.map(({ when, then }) => ({ when: testOf(when), then: this.compile(then) })),
        ...(otherwise ? [{ when: literal(true), then: this.compile(otherwise) }] : []),
      ]);
    if (!subject) return choose(this.condition);
    // The values after WHEN may differ in type, so one that cannot be compared is only not equal.
    const matches = (a: Present, b: Present, rows: Rows, row: number) =>
      unlessDataError(() => areEqual(a, b, rows.localeAt(row, locale))) ?? false;
    return sharing(this.compile(subject), (own) => choose((when) => binary(own, this.compile(when), matches)));
  }
}

const firstBranch = (branches: readonly { when: Evaluate; then: Evaluate }[]): Evaluate =>
  computed((out, rows, selection) => {
    const { columnsLent } = scratch;
    let open = selection;
    setKinds(out, selection, Kind.null);
    for (const { when, then } of branches) {
      const verdicts = when(rows, open);
      const chosen = where(verdicts, open, TRUE);
      open = where(verdicts, open, ~TRUE);
      const values = then(rows, chosen);
      for (const row of chosen) out.copy(row, values, row);
      scratch.columnsLent = columnsLent;
    }
  });
