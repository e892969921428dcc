import { NUMBER_TYPES, type DataType } from '#core/definitions';
import type { Operator, ValueType } from './expression.js';
import { invalidQuery } from './model.js';

/** This is an expression in SQL. It can stand beside any operator without parentheses. */
export interface Typed {
  readonly sql: string;
  readonly type: ValueType;
  /** It may be a plain column or a bound value. */
  readonly form?: 'column' | 'value';
  /** A bound value has this text. */
  readonly text?: string;
}

export const familyOf = (type: ValueType | DataType): string =>
  (NUMBER_TYPES as readonly string[]).includes(type) ? 'Number' : type.startsWith('Date') ? 'Time' : type;

/** Spells a value to compare with a column. Beside a `numeric`, a `bigint` column would lose its index. */
export const comparand = ({
  sql,
  type,
  text = '',
}: {
  sql: string;
  type: ValueType | DataType;
  text?: string;
}): string => (familyOf(type) === 'Number' && /^-?\d{1,18}$/.test(text) ? `${sql}::bigint` : sql);

export const NULL: Typed = { sql: 'NULL', type: 'Null' };
const truth = (sql: string): Typed => ({ sql: `(${sql})`, type: 'Boolean' });

export function condition({ sql, type }: Typed, user: string): string {
  if (type === 'Boolean' || type === 'Null') return `${sql}::boolean`;
  throw invalidQuery(`${user} needs true or false, not ${type}.`, user === 'not' ? 'Write not (A eq B).' : undefined);
}

export function applyOperator(operator: Operator, left: Typed, right: Typed): Typed {
  switch (operator) {
    case 'and':
    case 'or':
      return truth(`${condition(left, operator)} ${operator} ${condition(right, operator)}`);
    case 'ne':
      return truth(`NOT ${compare('eq', left, right).sql}`);
    case 'eq':
    case 'gt':
    case 'ge':
    case 'lt':
    case 'le':
      return compare(operator, left, right);
    default:
      return calculate(operator, orNullNumber(left), orNullNumber(right));
  }
}

export function assertComparable({ type: left }: Typed, { type: right }: Pick<Typed, 'type'>): void {
  if (left === 'Null' || right === 'Null' || familyOf(left) === familyOf(right)) return;
  const families = [left, right].map(familyOf);
  const hint = families.includes('String')
    ? "Only strings go in 'quotes'."
    : families.includes('TimeOfDay') && families.includes('Time')
      ? 'time(…) gives the time of day.'
      : undefined;
  throw invalidQuery(`${left} cannot be compared with ${right}.`, hint);
}

const SIGNS = { eq: '=', gt: '>', ge: '>=', lt: '<', le: '<=' };

/** In OData a comparison is never null: null equals null, and is neither more nor less than anything. */
function compare(operator: keyof typeof SIGNS, left: Typed, right: Typed): Typed {
  assertComparable(left, right);
  const isStrict = operator === 'gt' || operator === 'lt';
  if (left.type === 'Null' || right.type === 'Null') {
    return truth(`${(left.type === 'Null' ? right : left).sql} IS NULL${isStrict ? ' AND false' : ''}`);
  }
  const plain = `${comparand(left)} ${SIGNS[operator]} ${comparand(right)}`;
  const [column, value] = left.form === 'column' ? [left, right] : [right, left];
  // Only this form can use an index.
  if (column.form === 'column' && value.form === 'value') return truth(`${plain} AND ${column.sql} IS NOT NULL`);
  if (isStrict) return truth(`coalesce(${plain}, false)`);
  if (operator === 'eq') return truth(`${left.sql} IS NOT DISTINCT FROM ${right.sql}`);
  // The next form names each operand twice, which comparisons of comparisons would double at every level.
  if (left.type === 'Boolean') throw invalidQuery(`Conditions are compared with eq and ne, not ${operator}.`);
  return truth(`coalesce(${plain}, ${left.sql} IS NULL AND ${right.sql} IS NULL)`);
}

const orNullNumber = (operand: Typed): Typed =>
  operand.type === 'Null' ? { sql: 'NULL::numeric', type: 'Long' } : operand;

const ARITHMETIC = { add: '+', sub: '-', mul: '*', div: '/', divby: '/', mod: '%' };

function calculate(operator: keyof typeof ARITHMETIC, left: Typed, right: Typed): Typed {
  const sql = `(${left.sql} ${ARITHMETIC[operator]} ${right.sql})`;
  const families = `${familyOf(left.type)} ${familyOf(right.type)}`;
  const isSum = operator === 'add' || operator === 'sub';
  if (families === 'Time Duration' && isSum) return { sql: `${sql}::timestamptz`, type: 'DateTime' };
  if (families === 'Duration Duration' && isSum) return { sql, type: 'Duration' };
  if (families === 'Time Time' && operator === 'sub')
    return { sql: `(${left.sql}::timestamptz - ${right.sql}::timestamptz)`, type: 'Duration' };
  if (families !== 'Number Number') throw invalidQuery(`${operator} cannot be used on ${left.type} and ${right.type}.`);
  const isWhole = left.type !== 'Decimal' && right.type !== 'Decimal' && operator !== 'divby';
  return {
    sql: isWhole && operator === 'div' ? `div(${left.sql}, ${right.sql})` : sql,
    type: isWhole ? 'Long' : 'Decimal',
  };
}
