// A row that its webhook never took is a dead letter of its job, and a replay posts it again.
import { plainText, plural } from '#core/base';
import { encodeHeaders, propertiesOf } from '#core/events';
import type { Database, Sql } from '#platform/postgres';
import type { Replay } from '#streams/leases';

/** Tells such a dead letter from a job's others, whose parts begin with a number or a slash. */
const PART_PREFIX = 'webhook/';

export interface StoredRequest {
  readonly id: number;
  readonly output: string;
  readonly contentType: string;
}

/** Copies a request's first rows. They are in no stream, so they get offsets below 0. */
export async function saveAsDeadLetters(
  sql: Sql,
  { id, output, contentType }: StoredRequest,
  rows: number,
  reason: string,
): Promise<void> {
  await sql.rows(
    `INSERT INTO dead_letters (group_id, task, stream, partition, log_offset, arrived_at, headers, body, reason, parts)
     SELECT group_id, 0, stream, 0, -nextval('refused_events'), kept_since, $3, convert_to(value::text, 'UTF8'), $4, $5
     FROM webhook_outbox request JOIN consumer_groups owner ON owner.id = group_id,
          json_array_elements(body::json) WITH ORDINALITY
     WHERE request.id = $1 AND ordinality <= $2 ORDER BY ordinality`,
    [
      id,
      rows,
      encodeHeaders([['content-type', contentType]]),
      plainText(reason, 2000),
      JSON.stringify([PART_PREFIX + output]),
    ],
  );
}

export interface WebhookRow extends Omit<StoredRequest, 'id'> {
  readonly json: string;
}

/** The row in a dead letter, if that is a webhook's. */
export function webhookRowIn({ record, parts }: Replay): WebhookRow | undefined {
  if (!parts?.[0]?.startsWith(PART_PREFIX)) return undefined;
  const contentType = propertiesOf(record).systemProperties['content-type']!;
  return { output: parts[0].slice(PART_PREFIX.length), contentType, json: record.body.toString() };
}

/** Makes dead letters of the oldest request that has waited so long, if there is one, and says whose they are. */
export function expireOldestRequest(database: Database, days: number) {
  return database.transaction(async (sql) => {
    // It skips whatever is locked, so it cannot deadlock with a change of the group.
    const [due] = await sql.rows<StoredRequest & { group: string; rows: number; problem: string | null }>(
      `SELECT request.id, output, content_type AS "contentType", events AS rows, problem, name AS "group"
       FROM webhook_outbox request JOIN consumer_groups owner ON owner.id = group_id
       WHERE kept_since < now() - make_interval(days => $1) ORDER BY kept_since, request.id LIMIT 1
       FOR NO KEY UPDATE OF owner SKIP LOCKED FOR UPDATE OF request SKIP LOCKED`,
      [days],
    );
    if (!due) return undefined;
    const reason = `The webhook "${due.output}" did not take it in ${plural(days, 'day')}. ${due.problem ?? ''}`;
    await saveAsDeadLetters(sql, due, due.rows, reason.trim());
    await sql.rows(
      `WITH gone AS (DELETE FROM webhook_outbox WHERE id = $1 RETURNING group_id, events)
       UPDATE consumer_groups SET expired_webhook_rows = expired_webhook_rows + events FROM gone WHERE id = group_id`,
      [due.id],
    );
    return { group: due.group, rows: due.rows };
  });
}
