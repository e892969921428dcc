import type { Query } from '#core/api';
import type { Column } from '#core/definitions';
import { exactWallTime, instantOf } from '../../ui/zone';

export type Field = Pick<Column, 'name' | 'dataType' | 'array'>;
export type Row = Record<string, unknown>;

export const ARRIVAL: Field = { name: '_EnqueuedTime', dataType: 'DateTime', array: false };
export const SENDER: Field = { name: '_DeviceId', dataType: 'String', array: false };

export const isNumberField = ({ dataType, array }: Field): boolean =>
  !array && ['Integer', 'Long', 'Decimal'].includes(dataType);

export const OPERATORS = { eq: '=', ne: '≠', gt: '>', ge: '≥', lt: '<', le: '≤', contains: 'contains' };

export const EMPTINESS = { empty: 'is empty', filled: 'is not empty' };

export const textLiteral = (text: string): string => `'${text.replaceAll("'", "''")}'`;

function literalOf({ name, dataType }: Field, typed: string): string {
  if (dataType === 'String') return textLiteral(typed);
  const text = typed.trim();
  if (text === '') return 'null';
  if (dataType === 'DateTime') return instantOf(text);
  if (/^(true|false|\d{4}-\d\d-\d\d|-?\d+(\.\d+)?)$/.test(text)) return text;
  throw new Error(`${name} holds values of the type ${dataType}, and "${text}" is none.`);
}

/** What a person typed stays one value, whatever it holds. */
export function conditionOf(field: Field, operator: string, typed: string): string {
  const { name, dataType } = field;
  // A missing text and one of no letters look the same in the grid.
  const blanks = dataType === 'String' ? ['null', "''"] : ['null'];
  if (operator === 'empty') return blanks.map((blank) => `${name} eq ${blank}`).join(' or ');
  if (operator === 'filled') return blanks.map((blank) => `${name} ne ${blank}`).join(' and ');
  const literal = literalOf(field, typed);
  return operator === 'contains' ? `contains(${name},${literal})` : `${name} ${operator} ${literal}`;
}

/** Puts a condition in the words of the form that made it. */
export const describeCondition = (condition: string): string =>
  condition
    .replace(/^(\S+) eq null( or \1 eq '')?$/, `$1 ${EMPTINESS.empty}`)
    .replace(/^(\S+) ne null( and \1 ne '')?$/, `$1 ${EMPTINESS.filled}`)
    .replace(/(?<=^\S+ \w\w )\d{4}-[\d-]+T[\d:.]+Z$/, (iso) => (Date.parse(iso) ? exactWallTime(iso) : iso))
    .replace(/^contains\(([^\s,]+),(.*)\)$/, '$1 contains $2')
    .replace(/(?<=^\S+ )(eq|ne|gt|ge|lt|le)(?= )/, (operator) => OPERATORS[operator as keyof typeof OPERATORS]);

/** Gives each option its `$`, and leaves out those that are empty. */
export const odataQuery = (options: Query): Query =>
  Object.fromEntries(Object.entries(options).map(([name, value]) => [`$${name}`, value === '' ? undefined : value]));
