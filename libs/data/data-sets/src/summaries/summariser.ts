import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { errorText } from '#core/base';
import { Database, type Sql } from '#platform/postgres';
import { Chores, Logger } from '#platform/service';
import { DefinitionCatalog } from '../catalog.js';
import { sqlTypeOf } from '../tables/columns.js';
import { isSummarised, layoutOf, type SummarisedLayout } from '../tables/layout.js';
import { tryLockSummaries } from '../tables/locks.js';
import { mergedAt, mergedColumns, rowsAsSummaries, startOf, summaryColumns, type Span } from './summary-sql.js';

const EVERY_MS = 3000;
/** A change of the definition waits for a turn, so a turn is short. */
const TURN = { rows: 100_000, hours: 500 };

/**
 * The present hour is left until it has ended, and any other until its rows have stopped coming, so that an hour is
 * mostly summarised once. One whose rows never stop, as from a clock that stands still, is not left for long.
 */
const DUE_HOURS = `
  SELECT definition_id, hour, sum(written_rows) AS written_rows, bool_or(series IS NULL) AS is_of_all
  FROM unsummarised_hours WHERE hour <> ${startOf('hour', 'now()')} GROUP BY definition_id, hour
  HAVING max(last_noted_at) < now() - interval '2 seconds' OR min(first_noted_at) < now() - interval '65 minutes'`;

const READ_NOTES = `
  WITH due AS (SELECT * FROM (${DUE_HOURS}) due WHERE definition_id = $1),
  turn AS (
    SELECT hour, sum(written_rows) OVER (ORDER BY hour) - written_rows AS rows_before FROM due
    WHERE is_of_all = (SELECT is_of_all FROM due ORDER BY hour LIMIT 1) ORDER BY hour LIMIT ${TURN.hours}),
  notes AS (
    SELECT * FROM unsummarised_hours
    WHERE definition_id = $1 AND hour IN (SELECT hour FROM turn WHERE rows_before < ${TURN.rows}))
  SELECT array_agg(DISTINCT hour)::text AS hours,
         CASE WHEN bool_and(series IS NOT NULL) THEN ARRAY(SELECT DISTINCT unnest(series) FROM notes)::text END AS series,
         json_agg(json_build_object('hour', hour, 'writer', writer, 'rows', written_rows))::text AS seen
  FROM notes`;

/**
 * It comes last, so that no writer waits for the summaries. A note that a writer holds, or has changed meanwhile, stays
 * for a later turn.
 */
const END_NOTES = `
  WITH free AS (
    SELECT hour, writer, written_rows = seen.rows AS is_done
    FROM unsummarised_hours noted JOIN json_to_recordset($2) seen (hour timestamptz, writer text, rows bigint) USING (hour, writer)
    WHERE definition_id = $1 FOR UPDATE OF noted SKIP LOCKED),
  ended AS (
    DELETE FROM unsummarised_hours
    WHERE definition_id = $1 AND (hour, writer) IN (SELECT hour, writer FROM free WHERE is_done))
  UPDATE unsummarised_hours SET first_noted_at = now()
  WHERE definition_id = $1 AND (hour, writer) IN (SELECT hour, writer FROM free WHERE NOT is_done)`;

/** The first two are arrays as Postgres spells them, and the last is JSON. */
type Notes = Readonly<Record<'hours' | 'series' | 'seen', string | null>>;

/** Makes the summaries of noted hours again from their rows. Readers do not wait for it. Every replica may run it. */
@Injectable()
export class Summariser implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly catalog: DefinitionCatalog,
    private readonly chores: Chores,
    private readonly log: Logger,
  ) {}

  onApplicationBootstrap(): void {
    this.chores.repeat({ purpose: 'summarise rows', everyMs: EVERY_MS, round: (signal) => this.round(signal) });
  }

  /** Each data set gets one turn, so that a large one holds up no other. */
  async round(signal: AbortSignal): Promise<boolean> {
    const due = await this.database.rows<{ id: number; name: string }>(
      `SELECT id, name FROM definitions WHERE id IN (SELECT definition_id FROM (${DUE_HOURS}) due)`,
    );
    let hasMore = false;
    for (const { id, name } of due) {
      try {
        hasMore = (await this.database.longTransaction((sql) => this.#turn(sql, id))) || hasMore;
      } catch (error) {
        if (!signal.aborted) this.log.warn(`Cannot summarise the rows of "${name}": ${errorText(error)}`);
      }
    }
    return hasMore;
  }

  async #turn(sql: Sql, id: number): Promise<boolean> {
    const stored = (await tryLockSummaries(sql, id)) && (await this.catalog.byId(id, sql));
    const layout = stored && layoutOf(stored);
    if (!layout || !isSummarised(layout)) return false;
    const notes = await sql.row<Notes>(READ_NOTES, [id]);
    if (notes.hours === null) return false;
    const { tables } = layout;
    const columns = mergedColumns(layout);
    const hours = `(SELECT ${columns} FROM ${tables.hours} UNION ALL SELECT ${columns} FROM ${tables.expired}) hours`;
    // An earlier release's rows are noted as they are moved.
    const rows = rowsAsSummaries(layout, tables.rows);
    await sql.rows(`SET LOCAL jit = off`);
    await replace(sql, layout, notes, { span: 'hour', table: tables.hours, parts: rows });
    await replace(sql, layout, notes, { span: 'day', table: tables.days, parts: hours });
    await sql.rows(END_NOTES, [id, notes.seen]);
    return true;
  }
}

async function replace(
  sql: Sql,
  layout: SummarisedLayout,
  { hours, series }: Notes,
  { span, table, parts }: { span: Span; table: string; parts: string },
): Promise<void> {
  const [first] = layout.series;
  const isNarrowed = first && series !== null;
  const isNoted = isNarrowed ? `${first.sql} = ANY ($2::${sqlTypeOf(first)}[])` : 'true';
  const values = isNarrowed ? [hours, series] : [hours];
  const starts = `SELECT DISTINCT ${startOf(span, 'hour')} FROM unnest($1::timestamptz[]) hour`;
  await sql.rows(`DELETE FROM ${table} WHERE _period = ANY (ARRAY(${starts})) AND ${isNoted}`, values);
  await sql.rows(
    `INSERT INTO ${table} (${summaryColumns(layout)}) ${mergedAt(layout, span, `${starts} ORDER BY 1`, parts, isNoted)}`,
    values,
  );
}
