// This is how a data set lies in Postgres. docs/internals/formats.md is the contract; a change here needs a migration.
import { createHash } from 'node:crypto';
import type { Column, DataType } from '#core/definitions';
import { castSql, SQL_TYPES, type EntitySet, type RowField } from '#languages/odata';
import { escapeIdentifier } from '#platform/postgres';
import type { NewVersion } from './catalog.js';

export const tableName = (definitionId: number): string => `data_set_rows.d${definitionId}`;

/** A row must fit a page of 8 KB, and a value can take 28 bytes of it. Later columns share the `jsonb` of `_more`. */
export const REAL_COLUMNS = 250;

export const sqlTypeOf = ({ dataType, array }: Pick<Column, 'dataType' | 'array'>): string =>
  SQL_TYPES[array ? 'IoTSchema' : dataType];

function columnSql({ dataType, array }: Column, place: number): string {
  return place < REAL_COLUMNS ? `c${place}` : castSql(`(_more ->> 'c${place}')`, array ? 'IoTSchema' : dataType);
}

/** These are the hub's columns, but for `_id`, in the order of a row's first cells. */
export const OWN_COLUMNS = {
  _key: 'text',
  _rank: 'text',
  _enqueued_time: 'timestamptz',
  _device_id: 'text',
  _application_name: 'text',
  _event_time: 'timestamptz',
  _app_properties: 'text',
  _extra: 'text',
  _exact: 'text',
  _more: 'jsonb',
};

const own = (name: string, sql: string, dataType: DataType, isNeverNull = false): RowField => ({
  name,
  sql,
  dataType,
  array: false,
  isNeverNull,
});

const ID_FIELD = own('_Id', '_id', 'Long', true);
export const OWN_FIELDS = [
  ID_FIELD,
  own('_EnqueuedTime', '_enqueued_time', 'DateTime', true),
  own('_DeviceId', '_device_id', 'String'),
  own('_AppProperties_ApplicationName', '_application_name', 'String'),
  own('_AppProperties_EventTime', '_event_time', 'DateTime'),
  own('_AppProperties', '_app_properties', 'String'),
  own('_Extra', '_extra', 'String'),
];

export const propertyFields = ({ columns }: NewVersion): RowField[] =>
  columns.map((column, place) => ({ ...column, sql: columnSql(column, place) }));

export const entitySetOf = (stored: NewVersion): EntitySet => ({
  name: stored.setName,
  from: tableName(stored.id),
  fields: [...propertyFields(stored), ...OWN_FIELDS],
  key: [ID_FIELD],
  exactSql: '_exact',
});

/** Gives the place of the column that charts use for time, or -1. */
export const timePlace = ({ definition, columns }: NewVersion): number =>
  columns.findIndex(
    ({ path, dataType, array }) => path.join('.') === definition.timeProperty && dataType.startsWith('Date') && !array,
  );

const MAX_NAME_BYTES = 63;

/** Postgres would cut a long name without a word, and so make two alike. */
export function sqlName(name: string): string {
  if (Buffer.byteLength(name) <= MAX_NAME_BYTES) return name;
  const suffix = `~${createHash('sha256').update(name).digest('hex').slice(0, 8)}`;
  const { read } = new TextEncoder().encodeInto(name, new Uint8Array(MAX_NAME_BYTES - suffix.length));
  return name.slice(0, read) + suffix;
}

export const quoted = (name: string): string => escapeIdentifier(sqlName(name));
export const viewName = (name: string): string => `data_sets.${quoted(name)}`;
