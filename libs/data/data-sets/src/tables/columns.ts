import type { Column, DataType } from '#core/definitions';
import { castSql, SQL_TYPES, type RowField } from '#languages/odata';
import type { NewVersion } from '../catalog.js';

/** A row must fit a page of 8 KB, and a value can take 28 bytes of it. Later columns share the `jsonb` of `_more`. */
export const REAL_COLUMNS = 250;

export const sqlTypeOf = ({ dataType, array }: Pick<Column, 'dataType' | 'array'>): string =>
  SQL_TYPES[array ? 'IoTSchema' : dataType];

export const declared = (name: string, type: string): string =>
  `${name} ${type}${type === 'text' ? ' COLLATE "C"' : ''}`;

export const declaredField = (field: RowField): string => declared(field.sql, sqlTypeOf(field));

export const sqlOf = (fields: readonly RowField[]): string[] => fields.map(({ sql }) => sql);

/**
 * These are a row's first cells. A table gets such a column when a row first has a value for it, since a null in a
 * table of more than eight columns makes its row 8 bytes longer.
 */
export const OPTIONAL_COLUMNS = {
  _device_id: 'text',
  _application_name: 'text',
  _event_time: 'timestamptz',
  _app_properties: 'text',
  _extra: 'text',
  _exact: 'text',
  _more: 'jsonb',
};
export type OptionalColumn = keyof typeof OPTIONAL_COLUMNS;
export const OPTIONAL_NAMES = Object.keys(OPTIONAL_COLUMNS) as OptionalColumn[];

/** Gives the place of a column among a row's cells. */
export const optionalCell = (name: OptionalColumn): number => OPTIONAL_NAMES.indexOf(name);
export const FIRST_PROPERTY_CELL = OPTIONAL_NAMES.length;

const own = (name: string, sql: string, dataType: DataType, isNeverNull = false): RowField => ({
  name,
  sql,
  dataType,
  array: false,
  isNeverNull,
});

export const ID_FIELD = own('_Id', '_id', 'Long', true);
export const ARRIVAL_FIELD = own('_EnqueuedTime', '_enqueued_time', 'DateTime', true);
export const DEVICE_FIELD = own('_DeviceId', '_device_id', 'String');
export const OWN_FIELDS = [
  ID_FIELD,
  ARRIVAL_FIELD,
  DEVICE_FIELD,
  own('_AppProperties_ApplicationName', '_application_name', 'String'),
  own('_AppProperties_EventTime', '_event_time', 'DateTime'),
  own('_AppProperties', '_app_properties', 'String'),
  own('_Extra', '_extra', 'String'),
];

/** `row` is empty, or else a name for the row and a dot. */
export function columnSql({ dataType, array }: Column, place: number, row = ''): string {
  if (place < REAL_COLUMNS) return `${row}c${place}`;
  return castSql(`(${row}_more ->> 'c${place}')`, array ? 'IoTSchema' : dataType);
}

export const propertyFields = ({ columns }: Pick<NewVersion, 'columns'>): RowField[] =>
  columns.map((column, place) => ({ ...column, sql: columnSql(column, place) }));

export const realFields = (stored: Pick<NewVersion, 'columns'>): RowField[] =>
  propertyFields(stored).slice(0, REAL_COLUMNS);

/** Gives the name and type of each of a row's cells. */
export const cellColumns = (stored: Pick<NewVersion, 'columns'>): (readonly [name: string, type: string])[] => [
  ...Object.entries(OPTIONAL_COLUMNS),
  ...realFields(stored).map((field) => [field.sql, sqlTypeOf(field)] as const),
];
