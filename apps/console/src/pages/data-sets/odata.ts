import type { Query } from '#core/api';
import type { Column } from '#core/definitions';

export type Field = Pick<Column, 'name' | 'dataType' | 'array'>;
export type Row = Record<string, unknown>;

export const ARRIVAL: Field = { name: '_EnqueuedTime', dataType: 'DateTime', array: false };
export const SENDER: Field = { name: '_DeviceId', dataType: 'String', array: false };

export const isNumberField = ({ dataType, array }: Field): boolean =>
  !array && ['Integer', 'Long', 'Decimal'].includes(dataType);

export const OPERATORS = { eq: '=', ne: '≠', gt: '>', ge: '≥', lt: '<', le: '≤', contains: 'contains' };

function literalOf({ name, dataType }: Field, typed: string): string {
  if (dataType === 'String') return `'${typed.replaceAll("'", "''")}'`;
  const text = typed.trim();
  if (text === '') return 'null';
  if (dataType === 'DateTime') return new Date(`${text}Z`).toISOString();
  if (/^(true|false|\d{4}-\d\d-\d\d|-?\d+(\.\d+)?)$/.test(text)) return text;
  throw new Error(`${name} holds values of the type ${dataType}, and "${text}" is none.`);
}

/** What a person typed stays one value, whatever it holds. */
export const conditionOf = (field: Field, operator: string, typed: string): string =>
  operator === 'contains'
    ? `contains(${field.name},${literalOf(field, typed)})`
    : `${field.name} ${operator} ${literalOf(field, typed)}`;

/** Puts a condition in the words of the form that made it. */
export const describeCondition = (condition: string): string =>
  condition
    .replace(/^contains\(([^\s,]+),(.*)\)$/, '$1 contains $2')
    .replace(/(?<=^\S+ )(eq|ne|gt|ge|lt|le)(?= )/, (operator) => OPERATORS[operator as keyof typeof OPERATORS]);

/** Gives each option its `$`, and leaves out those that are empty. */
export const odataQuery = (options: Query): Query =>
  Object.fromEntries(Object.entries(options).map(([name, value]) => [`$${name}`, value === '' ? undefined : value]));
