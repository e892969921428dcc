import type { Sql } from '#platform/postgres';
import type { OptionalColumn } from './columns.js';

/** This is what a data set's definition does not say about its tables. */
export interface TableState {
  readonly optionalColumns: readonly OptionalColumn[];
  readonly hasOldRows: boolean;
}

export const TABLE_STATE = `optional_columns AS "optionalColumns", old_rows IS NOT NULL AS "hasOldRows"`;

/** Gives nothing if the data set is gone. */
export async function tableStateOf(sql: Sql, id: number): Promise<TableState | undefined> {
  return (await sql.rows<TableState>(`SELECT ${TABLE_STATE} FROM data_set_tables WHERE definition_id = $1`, [id]))[0];
}
