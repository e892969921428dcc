import type { Sql } from '#platform/postgres';
import type { NewVersion } from './catalog.js';
import { OWN_COLUMNS, REAL_COLUMNS, sqlTypeOf, tableName, timePlace } from './table.js';
import { dropViews, isRetyped, showViews } from './views.js';

const declared = (name: string, type: string) => `${name} ${type}${type === 'text' ? ' COLLATE "C"' : ''}`;

const declaredColumns = ({ columns }: NewVersion) =>
  columns.slice(0, REAL_COLUMNS).map((column, place) => declared(`c${place}`, sqlTypeOf(column)));

export async function createTable(sql: Sql, stored: NewVersion): Promise<void> {
  const table = tableName(stored.id);
  const own = Object.entries(OWN_COLUMNS).map(([name, type]) => declared(name, type));
  await sql.rows(`CREATE TABLE ${table} (
    _id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, ${[...own, ...declaredColumns(stored)].join(', ')}, UNIQUE (_key))`);
  await sql.rows(`CREATE INDEX ON ${table} (_enqueued_time)`);
  await indexTime(sql, stored);
  await showViews(sql, stored);
}

/** No row is rewritten. The views go first, since readers lock them before the table. */
export async function extendTable(sql: Sql, before: NewVersion, after: NewVersion): Promise<void> {
  if (isRetyped(before, after)) await dropViews(sql, before);
  else await showViews(sql, before);
  const added = declaredColumns(after).slice(before.columns.length);
  if (added.length > 0)
    await sql.rows(`ALTER TABLE ${tableName(after.id)} ${added.map((column) => `ADD ${column}`).join(', ')}`);
  if (timePlace(after) !== timePlace(before)) {
    await sql.rows(`DROP INDEX IF EXISTS ${tableName(after.id)}_time`);
    await indexTime(sql, after);
  }
  await showViews(sql, after);
}

export async function dropTable(sql: Sql, stored: NewVersion): Promise<void> {
  await dropViews(sql, stored);
  await sql.rows(`DROP TABLE ${tableName(stored.id)}`);
  await sql.rows('DELETE FROM double_columns WHERE definition_id = $1', [stored.id]);
}

async function indexTime(sql: Sql, stored: NewVersion): Promise<void> {
  const place = timePlace(stored);
  if (place < 0 || place >= REAL_COLUMNS) return;
  await sql.rows(`CREATE INDEX d${stored.id}_time ON ${tableName(stored.id)} (c${place} NULLS FIRST)`);
}

export async function hasRows(sql: Sql, { id, definition }: NewVersion): Promise<boolean> {
  return Boolean(definition.dataSet) && sql.exists(`SELECT FROM ${tableName(id)}`);
}
