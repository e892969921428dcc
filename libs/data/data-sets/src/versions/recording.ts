// Triggers record the versions of a data set's rows while a job joins it. docs/internals/formats.md is the contract.
import type { Sql } from '#platform/postgres';
import type { NewVersion } from '../catalog.js';
import { relationsOf, viewName } from '../tables/names.js';

/** Each has its events and its clause. Postgres gives the changed rows only to a trigger of one event. */
const TRIGGERS = Object.entries({
  versions_lock: ['BEFORE INSERT OR UPDATE OR DELETE', ''],
  versions_insert: ['AFTER INSERT', 'REFERENCING NEW TABLE changed'],
  versions_update: ['AFTER UPDATE', 'REFERENCING NEW TABLE changed'],
  versions_delete: ['AFTER DELETE', 'REFERENCING OLD TABLE changed'],
} as const);

export const isRecorded = (sql: Sql, id: number): Promise<boolean> =>
  sql.exists('SELECT FROM versioned_data_sets WHERE definition_id = $1', [id]);

/** The present rows become the first versions, unless there are versions already. The definition must be locked. */
export async function beginRecording(sql: Sql, { id, setName }: NewVersion): Promise<void> {
  // An insert would wait for whoever is writing rows.
  if (await isRecorded(sql, id)) return;
  const begun = await sql.rows('INSERT INTO versioned_data_sets VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING 1', [
    id,
    viewName(setName),
  ]);
  if (begun.length === 0) return;
  await addTriggers(sql, id);
  await noteEveryRow(sql, id);
  await sql.rows('UPDATE versioned_data_sets SET since_ms = changed_ms WHERE definition_id = $1', [id]);
}

export async function endRecording(sql: Sql, id: number): Promise<void> {
  for (const [name] of TRIGGERS) await sql.rows(`DROP TRIGGER IF EXISTS ${name} ON ${relationsOf(id).tables.rows}`);
  await sql.rows('DELETE FROM versioned_data_sets WHERE definition_id = $1', [id]);
}

/** It follows the change of the table, which may be a new one. Rows with other columns are new versions. */
export async function recordChange(sql: Sql, before: NewVersion, after: NewVersion): Promise<void> {
  const { id } = after;
  if (!(await isRecorded(sql, id))) return;
  if (!after.definition.dataSet) return endRecording(sql, id);
  if (after.baseVersion !== before.baseVersion) return addTriggers(sql, id);
  if (after.columns.length !== before.columns.length) await noteEveryRow(sql, id);
}

async function addTriggers(sql: Sql, id: number): Promise<void> {
  for (const [name, [events, clause]] of TRIGGERS)
    await sql.rows(
      `CREATE TRIGGER ${name} ${events} ON ${relationsOf(id).tables.rows} ${clause} EXECUTE FUNCTION on_versioned_rows(${id})`,
    );
}

async function noteEveryRow(sql: Sql, id: number): Promise<void> {
  // Copying a data set at the limit for reference data can take longer than a statement usually may.
  await sql.rows(`SET LOCAL statement_timeout = '5min'`);
  await sql.rows(`SELECT note_row_versions($1, ARRAY(SELECT _id FROM ${relationsOf(id).views.rows}), false)`, [id]);
}
