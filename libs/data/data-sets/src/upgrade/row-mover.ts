import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { errorText, lastOf } from '#core/base';
import { Database, isLockRefused, type Sql } from '#platform/postgres';
import { Chores, Logger } from '#platform/service';
import { DefinitionCatalog, type StoredDefinition } from '../catalog.js';
import { rowBatchOf } from '../rows/row-batch.js';
import { RowWriter } from '../rows/row-writer.js';
import { showInnerViews } from '../tables/inner-views.js';
import { layoutOf } from '../tables/layout.js';
import { lockOutWriters, waitBriefly } from '../tables/locks.js';
import { TABLE_STATE, type TableState } from '../tables/table-state.js';
import { takeOldRows } from './old-rows.js';
import { readUpgrades } from './table-upgrade.js';

const EVERY_MS = 10_000;
/** The data set's writers wait for a step. */
const STEP = { rows: 5000, bytes: 4_000_000 };

/** Moves the rows of the first release, a few in each transaction, so it can be stopped at any moment. */
@Injectable()
export class RowMover implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly catalog: DefinitionCatalog,
    private readonly writer: RowWriter,
    private readonly chores: Chores,
    private readonly log: Logger,
  ) {}

  onApplicationBootstrap(): void {
    const begin = this.chores.repeat({
      purpose: 'move rows of an earlier release',
      everyMs: EVERY_MS,
      round: (signal) => this.round(signal),
    });
    begin();
  }

  /** Each data set gets one step. Returns whether there may be more. */
  async round(signal: AbortSignal): Promise<boolean> {
    let hasMore = false;
    for (const id of (await readUpgrades(this.database)).keys()) {
      try {
        await this.database.transaction((sql) => this.#step(sql, id));
        hasMore = true;
      } catch (error) {
        if (signal.aborted || isLockRefused(error)) continue;
        this.log.warn(
          `Cannot move the rows of "${(await this.catalog.byId(id, this.database))?.name}": ${errorText(error)}`,
        );
      }
    }
    return hasMore;
  }

  async #step(sql: Sql, id: number): Promise<void> {
    await waitBriefly(sql);
    await lockOutWriters(sql, id);
    const [state] = await sql.rows<TableState & { movedId: number }>(
      `SELECT ${TABLE_STATE}, moved_id AS "movedId" FROM data_set_tables WHERE definition_id = $1`,
      [id],
    );
    const stored = await this.catalog.byId(id, sql);
    if (!stored || !state?.hasOldRows) return;
    const rows = await takeOldRows(sql, stored, { afterId: state.movedId, ...STEP });
    if (rows.length === 0) return this.#finish(sql, stored, state);
    await this.writer.store(sql, rowBatchOf(stored, layoutOf(stored), rows), state, 'hub');
    await sql.rows('UPDATE data_set_tables SET moved_rows = moved_rows + $2, moved_id = $3 WHERE definition_id = $1', [
      id,
      rows.length,
      lastOf(rows).id,
    ]);
  }

  async #finish(sql: Sql, stored: StoredDefinition, state: TableState): Promise<void> {
    await showInnerViews(sql, stored, { ...state, hasOldRows: false });
    await sql.rows(`DROP TABLE ${layoutOf(stored).tables.old}`);
    await sql.rows('UPDATE data_set_tables SET old_rows = NULL WHERE definition_id = $1', [stored.id]);
    this.log.info(`The rows of "${stored.name}" are all in the form of this release.`);
  }
}
