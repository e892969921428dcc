import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { errorText } from '#core/base';
import { Database, isMissingTable } from '#platform/postgres';
import { Chores, Logger } from '#platform/service';
import { DefinitionCatalog } from './catalog.js';
import { tableName } from './table.js';

const SWEEP_EVERY_MS = 10_000;
const ROWS_AT_ONCE = 10_000;

/** Deletes rows that are past their data set's retention. Every replica may do so at once. */
@Injectable()
export class RetentionSweeper implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly catalog: DefinitionCatalog,
    private readonly chores: Chores,
    private readonly log: Logger,
  ) {}

  onApplicationBootstrap(): void {
    this.chores.repeat({ purpose: 'delete old rows', everyMs: SWEEP_EVERY_MS, round: (signal) => this.#sweep(signal) });
  }

  /** Each data set gets one turn, so that a large one holds up no other. Returns whether any has more. */
  async #sweep(signal: AbortSignal): Promise<boolean> {
    let hasMore = false;
    for (const { id, name, definition } of await this.catalog.list()) {
      const days = definition.dataSet?.retentionDays;
      if (!days) continue;
      const deleted = await this.#deleteSome(id, days).catch((error) => {
        if (!signal.aborted) this.log.warn(`Cannot delete old rows of "${name}": ${errorText(error)}`);
      });
      if (deleted === ROWS_AT_ONCE) hasMore = true;
    }
    return hasMore;
  }

  async #deleteSome(id: number, days: number): Promise<number> {
    try {
      return await this.database.value<number>(
        `WITH deleted AS (
           DELETE FROM ${tableName(id)} WHERE _id = ANY (ARRAY(
             SELECT _id FROM ${tableName(id)} WHERE _enqueued_time < now() - $1 * interval '24 hours'
             ORDER BY _enqueued_time LIMIT $2 FOR UPDATE SKIP LOCKED))
           RETURNING 1)
         SELECT count(*) FROM deleted`,
        [days, ROWS_AT_ONCE],
      );
    } catch (error) {
      if (isMissingTable(error)) return 0;
      throw error;
    }
  }
}
