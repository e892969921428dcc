import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { DataSetView } from '#core/api';
import { Database, type Sql } from '#platform/postgres';
import { Logger, onceAvailable } from '#platform/service';
import { DefinitionCatalog } from '../catalog.js';
import { OPTIONAL_NAMES } from '../tables/columns.js';
import { lockOutWriters, waitBriefly } from '../tables/locks.js';
import { relationsOf } from '../tables/names.js';
import { createTables } from '../tables/table-changes.js';

/** The first release's table has the name that the view of all rows has now. */
const OLD_TABLES = `SELECT definitions.id FROM definitions JOIN pg_class ON pg_class.oid = to_regclass('data_set_rows.d' || definitions.id)
                    WHERE relkind = 'r'`;

/** Sets new tables beside each table of the first release, before the service starts. It reads no rows. */
@Injectable()
export class TableUpgrade implements OnModuleInit {
  constructor(
    private readonly database: Database,
    private readonly catalog: DefinitionCatalog,
    private readonly log: Logger,
  ) {}

  async onModuleInit(): Promise<void> {
    await onceAvailable(async () => {
      for (const { id } of await this.database.rows<{ id: number }>(OLD_TABLES))
        await this.database.transaction((sql) => this.#begin(sql, id));
    }, this.log);
  }

  async #begin(sql: Sql, id: number): Promise<void> {
    await lockOutWriters(sql, id);
    const stored =
      (await sql.exists(`${OLD_TABLES} AND definitions.id = $1`, [id])) && (await this.catalog.byId(id, sql));
    if (!stored) return;
    const { tables, views } = relationsOf(id);
    await waitBriefly(sql);
    await sql.rows(`ALTER TABLE ${views.rows} RENAME TO d${id}_old`);
    // Old rows are moved within checkpoints too, where no column can be added.
    await createTables(sql, stored, { optionalColumns: OPTIONAL_NAMES, hasOldRows: true });
    await sql.rows(
      `SELECT setval(pg_get_serial_sequence($1, '_id'), nextval(pg_get_serial_sequence($2, '_id')), false)`,
      [tables.rows, tables.old],
    );
    await sql.rows(
      `UPDATE data_set_tables SET old_rows = (SELECT greatest(reltuples, 0) FROM pg_class WHERE oid = $2::regclass)
       WHERE definition_id = $1`,
      [id, tables.old],
    );
  }
}

/** Gives the progress of each data set whose rows are being moved, by the id of its definition. */
export async function readUpgrades(sql: Sql): Promise<Map<number, DataSetView['upgrade']>> {
  const rows = await sql.rows<{ id: number; movedRows: number; rows: number }>(
    `SELECT definition_id AS id, moved_rows AS "movedRows", greatest(old_rows, moved_rows) AS rows
     FROM data_set_tables WHERE old_rows IS NOT NULL`,
  );
  return new Map(rows.map(({ id, ...upgrade }) => [id, upgrade]));
}
