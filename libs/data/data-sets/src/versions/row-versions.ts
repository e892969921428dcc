import { Inject, Injectable } from '@nestjs/common';
import { Database, type Sql } from '#platform/postgres';
import { Settings } from '#platform/settings';
import { DefinitionCatalog } from '../catalog.js';
import { beginRecording } from './recording.js';

/** This says which versions of a data set's rows can be read. Its times are by the clock of Postgres. */
export interface Timeline {
  readonly definitionId: number;
  /** Versions that ended by this time may be gone. */
  readonly sinceMs: number;
  /** The latest change was made then. */
  readonly changedMs: number;
  /** No change will be added at or before this time. */
  readonly knownMs: number;
}

export interface RowVersion {
  readonly rowId: number;
  readonly fromMs: number;
  readonly untilMs: number;
  /** This is the row of the data set's view. A deletion has none. */
  readonly json: string | undefined;
}

/** Keeps and reads the versions in time of the data sets that jobs join. A data set goes by either of its names. */
@Injectable()
export class RowVersions {
  constructor(
    private readonly database: Database,
    private readonly catalog: DefinitionCatalog,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  /** These data sets, and no others, have versions for the group's sake from now on. */
  async keepFor(sql: Sql, groupId: number, names: readonly string[]): Promise<void> {
    await sql.rows('DELETE FROM data_set_joins WHERE group_id = $1', [groupId]);
    await sql.rows('INSERT INTO data_set_joins SELECT DISTINCT $1::bigint, unnest($2::text[])', [groupId, names]);
    for (const name of names) await this.begin(name, sql);
  }

  /** Does nothing if there are versions already, or if the definition has no data set. */
  begin(name: string, outer: Sql = this.database): Promise<void> {
    return outer.transaction(async (sql) => {
      await sql.rows('SELECT FROM definitions WHERE $1 IN (name, set_name) FOR SHARE', [name]);
      const stored = await this.catalog.get(name, sql);
      if (stored.definition.dataSet) await beginRecording(sql, stored);
    });
  }

  /** Waits for a change that is being written. Gives nothing if the data set has no versions. */
  async timelineOf(name: string): Promise<Timeline | undefined> {
    const [timeline] = await this.database.rows<Timeline>(
      `SELECT id AS "definitionId", since_ms AS "sinceMs", changed_ms AS "changedMs", known_ms AS "knownMs"
       FROM definitions, row_versions_known(id) WHERE $1 IN (name, set_name)`,
      [name],
    );
    return timeline;
  }

  /** Gives the time of the last change up to this time, of those that are kept. */
  lastChangeMs({ definitionId, sinceMs }: Timeline, timeMs: number): Promise<number> {
    return this.database.value(
      'SELECT greatest(max(from_ms), $3) FROM row_versions WHERE definition_id = $1 AND from_ms <= $2',
      [definitionId, timeMs, sinceMs],
    );
  }

  /** Gives the time by which so many rows had changed after this time, or else that of the latest change. */
  timeOfChange({ definitionId, changedMs }: Timeline, afterMs: number, count: number): Promise<number> {
    return this.database.value(
      `SELECT least($4, (SELECT from_ms FROM row_versions WHERE definition_id = $1 AND from_ms > $2
                         ORDER BY from_ms OFFSET $3 LIMIT 1))`,
      [definitionId, afterMs, count - 1, changedMs],
    );
  }

  /** Gives the rows as they were at that time. With `endedByMs`, it leaves out those that outlasted that. */
  rowsAt(timeline: Timeline, timeMs: number, endedByMs = Infinity): AsyncGenerator<RowVersion> {
    return this.#read(timeline, 'from_ms <= $2 AND until_ms > $2 AND until_ms <= $3', timeMs, endedByMs);
  }

  changes(timeline: Timeline, afterMs: number, upToMs: number): AsyncGenerator<RowVersion> {
    return this.#read(timeline, 'from_ms > $2 AND from_ms <= $3', afterMs, upToMs);
  }

  /** Rows come in one order however they are read, since that is the order of an event's matches. */
  async *#read({ definitionId }: Timeline, condition: string, ...times: number[]): AsyncGenerator<RowVersion> {
    const query = {
      text: `SELECT row_id, from_ms, until_ms, content FROM row_versions
             WHERE definition_id = $1 AND ${condition} ORDER BY from_ms, row_id`,
      values: [definitionId, ...times].map(String),
    };
    const limits = { signal: new AbortController().signal, seconds: this.settings.maxQuerySeconds };
    for await (const rows of this.database.cursors.read(query, limits))
      for (const [rowId, fromMs, untilMs, json] of rows)
        yield { rowId: Number(rowId), fromMs: Number(fromMs), untilMs: Number(untilMs), json: json ?? undefined };
  }
}
