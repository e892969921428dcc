import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DAY_MS, errorText } from '#core/base';
import { Database, isLockRefused, isMissingTable, type Sql } from '#platform/postgres';
import { Chores, Logger } from '#platform/service';
import { DefinitionCatalog, type StoredDefinition } from '../catalog.js';
import { deleteKeptSummaries } from '../summaries/summary-tables.js';
import { isSummarised, layoutOf } from '../tables/layout.js';
import { lockSummaries, waitBriefly } from '../tables/locks.js';
import { PARTITION } from '../tables/partitions.js';
import { RowExpiry, type AgedPartition } from './row-expiry.js';

const SWEEP_EVERY_MS = 10_000;
/** Each try reads a partition and holds up the data set for a second, and a backup or an export can take long. */
const PAUSE_WHEN_LOCKED_MS = 60_000;

/**
 * Where summaries are kept, a partition is left while rows that are past the retention already still come, since they
 * would be taken for copies of those that went before them.
 */
const AGED_PARTITIONS = `
  SELECT ${PARTITION}, last_arrival_ms AS "lastArrivalMs"
  FROM data_set_partitions JOIN data_set_tables USING (definition_id)
  WHERE definition_id = $1 AND old_rows IS NULL AND first_arrival_ms < $2
    AND ($3 AND behind_at > now() - interval '15 seconds') IS NOT TRUE ORDER BY from_ms`;

/** Deletes the rows and summaries that are past their data set's retention. Every replica may do so at once. */
@Injectable()
export class RetentionSweeper implements OnApplicationBootstrap {
  readonly #pausedUntilMs = new Map<number, number>();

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
    for (const stored of await this.catalog.list()) {
      if (Date.now() < (this.#pausedUntilMs.get(stored.id) ?? 0)) continue;
      try {
        hasMore = (await this.turn(stored, Date.now())) || hasMore;
      } catch (error) {
        if (isLockRefused(error)) this.#pausedUntilMs.set(stored.id, Date.now() + PAUSE_WHEN_LOCKED_MS);
        else if (!signal.aborted && !isMissingTable(error))
          this.log.warn(`Cannot delete old rows of "${stored.name}": ${errorText(error)}`);
      }
    }
    return hasMore;
  }

  /** Returns whether there is more to do. */
  async turn(stored: StoredDefinition, nowMs: number): Promise<boolean> {
    const { retentionDays, summaryRetentionDays } = stored.definition.dataSet ?? {};
    if (!retentionDays) return false;
    const layout = layoutOf(stored);
    const expiry = new RowExpiry(stored, layout, retentionDays * DAY_MS, nowMs);
    let hasMore = false;
    const values = [stored.id, expiry.beforeMs, layout.keepsSummaries];
    for (const partition of await this.database.rows<AgedPartition>(AGED_PARTITIONS, values)) {
      if (!expiry.isDue(partition)) continue;
      hasMore = (await this.#change(stored, (sql) => expiry.run(sql, partition))) || hasMore;
    }
    if (!isSummarised(layout) || !summaryRetentionDays) return hasMore;
    const before = new Date(nowMs - summaryRetentionDays * DAY_MS);
    if (!(await this.database.exists(`SELECT FROM ${layout.tables.expired} WHERE _last_arrival < $1`, [before])))
      return hasMore;
    await this.#change(stored, (sql) => deleteKeptSummaries(sql, layout, before).then(() => false));
    return hasMore;
  }

  /** Does nothing if the definition has changed since it was read. */
  #change({ id, version }: StoredDefinition, work: (sql: Sql) => Promise<boolean>): Promise<boolean> {
    return this.database.longTransaction(async (sql) => {
      await waitBriefly(sql);
      await lockSummaries(sql, id);
      await sql.rows('SET LOCAL jit = off');
      return (await sql.exists('SELECT FROM definitions WHERE (id, version) = ($1, $2)', [id, version])) && work(sql);
    });
  }
}
