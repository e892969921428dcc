import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { errorText } from '#core/base';
import { Database, isLockRefused } from '#platform/postgres';
import { Chores, Logger } from '#platform/service';
import { endRecording } from './recording.js';
import { RowVersions } from './row-versions.js';

const SWEEP_EVERY_MS = 10_000;
const ROWS_AT_ONCE = 10_000;
/** A version that has ended is kept for so long, if it is among so many of its data set that ended last. */
const KEPT = { days: 30, versions: 1_000_000 };

const IS_JOINED = 'EXISTS (SELECT FROM data_set_joins WHERE data_set_joins.name IN (definitions.name, set_name))';

interface DataSet {
  readonly id: number;
  readonly name: string;
  readonly isJoined: boolean;
  readonly hasVersions: boolean;
}

/** Sees to it that just the joined data sets have versions, and deletes old ones. Every replica may do so at once. */
@Injectable()
export class VersionSweeper implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly versions: RowVersions,
    private readonly chores: Chores,
    private readonly log: Logger,
  ) {}

  onApplicationBootstrap(): void {
    const round = (signal: AbortSignal) => this.#sweep(signal);
    this.chores.repeat({ purpose: 'look after the versions of rows', everyMs: SWEEP_EVERY_MS, round });
  }

  async #sweep(signal: AbortSignal): Promise<boolean> {
    const dataSets = await this.database.rows<DataSet>(
      `SELECT id, name, ${IS_JOINED} AS "isJoined", definition_id IS NOT NULL AS "hasVersions"
       FROM definitions LEFT JOIN versioned_data_sets ON definition_id = id`,
    );
    let hasMore = false;
    for (const { id, name, isJoined, hasVersions } of dataSets) {
      try {
        if (isJoined && hasVersions) hasMore = (await this.#deleteSome(id)) >= ROWS_AT_ONCE || hasMore;
        else if (isJoined) await this.versions.begin(name);
        else if (hasVersions) await this.#end(id);
      } catch (error) {
        if (!signal.aborted && !isLockRefused(error))
          this.log.warn(`Cannot look after the versions of "${name}": ${errorText(error)}`);
      }
    }
    return hasMore;
  }

  #end(id: number): Promise<void> {
    return this.database.transaction(async (sql) => {
      // While this waits for the table, every reader and writer waits behind it.
      await sql.rows(`SET LOCAL lock_timeout = '500ms'`);
      // A job that is being created holds the definition.
      await sql.rows('SELECT FROM definitions WHERE id = $1 FOR NO KEY UPDATE', [id]);
      if (await sql.exists(`SELECT FROM definitions WHERE id = $1 AND NOT ${IS_JOINED}`, [id]))
        await endRecording(sql, id);
    });
  }

  /** Readers learn first that these are gone, so that none takes a part of the versions for the whole. */
  async #deleteSome(id: number): Promise<number> {
    await this.database.rows(
      `WITH ended AS NOT MATERIALIZED (
         SELECT until_ms FROM row_versions WHERE definition_id = $1 AND until_ms < 'Infinity')
       UPDATE versioned_data_sets SET since_ms = last_ms
       FROM greatest(
         (SELECT max(until_ms) FROM ended WHERE until_ms < date_part('epoch', now() - $2 * interval '24 hours') * 1000),
         (SELECT until_ms FROM ended ORDER BY until_ms DESC OFFSET $3 LIMIT 1)) last_ms
       WHERE definition_id = $1 AND since_ms < last_ms`,
      [id, KEPT.days, KEPT.versions],
    );
    return this.database.value<number>(
      `WITH deleted AS (
         DELETE FROM row_versions WHERE ctid = ANY (ARRAY(
           SELECT ctid FROM row_versions
           WHERE definition_id = $1 AND until_ms <= (SELECT since_ms FROM versioned_data_sets WHERE definition_id = $1)
           LIMIT $2 FOR UPDATE SKIP LOCKED))
         RETURNING 1)
       SELECT count(*) FROM deleted`,
      [id, ROWS_AT_ONCE],
    );
  }
}
