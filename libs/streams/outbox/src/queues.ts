import type { WebhookTarget } from '#core/api';
import { plainText } from '#core/base';
import type { Database, Sql } from '#platform/postgres';
import { saveAsDeadLetters, type StoredRequest } from './dead-letters.js';
import type { Sent } from './next-step.js';

/** A stored request as it is sent next: whole, or its first rows once it has been split. */
export interface Request extends StoredRequest, Sent {
  readonly target: WebhookTarget;
  /** It changes with the rows that are sent, so a relay that is late changes nothing. */
  readonly requestId: string;
  readonly body: string;
  readonly tries: number;
}

/** Walks the index from one output to the next, since a webhook that is down may have many requests waiting. */
const OLDEST_OF_EACH_OUTPUT = `
  WITH RECURSIVE oldest AS (
    (SELECT group_id, output, id FROM webhook_outbox ORDER BY 1, 2, 3 LIMIT 1)
    UNION ALL
    SELECT next.* FROM oldest, LATERAL (
      SELECT group_id, output, id FROM webhook_outbox
      WHERE (group_id, output) > (oldest.group_id, oldest.output) ORDER BY 1, 2, 3 LIMIT 1) next)
  SELECT id FROM oldest`;

const UNCHANGED = 'id = $1 AND request_id = $2';
const AS_NEW_REQUEST = `request_id = DEFAULT, tries = 0, refusals = 0, problem = NULL, next_try_at = DEFAULT`;

/** The type `json` keeps each row's text as it is. */
const bodyOfRows = (condition: string) =>
  `(SELECT '[' || string_agg(value::text, ',' ORDER BY ordinality) || ']'
    FROM json_array_elements(body::json) WITH ORDINALITY WHERE ordinality ${condition})`;

/** The requests that wait in Postgres, as a relay works through them. */
export class RequestQueue {
  constructor(private readonly database: Database) {}

  lockDue(limit: number, lockMs: number): Promise<Request[]> {
    return this.database.rows<Request>(
      `UPDATE webhook_outbox SET tries = tries + 1, next_try_at = now() + $1 * interval '1 ms' WHERE id = ANY (ARRAY(
         SELECT id FROM webhook_outbox WHERE id IN (${OLDEST_OF_EACH_OUTPUT}) AND next_try_at <= now()
         ORDER BY next_try_at LIMIT $2 FOR UPDATE SKIP LOCKED))
       RETURNING id, output, target, request_id AS "requestId", content_type AS "contentType", tries, refusals,
                 least(events, part_rows) AS rows, part_rows IS NOT NULL AS "isPart",
                 CASE WHEN part_rows < events THEN ${bodyOfRows('<= part_rows')} ELSE body END AS body`,
      [lockMs, limit],
    );
  }

  remove(request: Request): Promise<void> {
    return removeSentRows(this.database, request, 2 * request.rows);
  }

  giveUp(request: Request, reason: string): Promise<void> {
    return this.database.transaction(async (sql) => {
      const own = await sql.rows(`SELECT FROM webhook_outbox WHERE ${UNCHANGED} FOR UPDATE`, identityOf(request));
      if (own.length === 0) return;
      await saveAsDeadLetters(sql, request, request.rows, reason);
      await removeSentRows(sql, request, 1);
    });
  }

  async halve(request: Request): Promise<void> {
    await this.database.rows(`UPDATE webhook_outbox SET part_rows = $3, ${AS_NEW_REQUEST} WHERE ${UNCHANGED}`, [
      ...identityOf(request),
      Math.ceil(request.rows / 2),
    ]);
  }

  async postpone(request: Request, waitMs: number, problem: string, refusals: number): Promise<void> {
    await this.database.rows(
      `UPDATE webhook_outbox SET problem = $3, refusals = $4, next_try_at = now() + $5 * interval '1 ms' WHERE ${UNCHANGED}`,
      [...identityOf(request), plainText(problem, 500), refusals, waitMs],
    );
  }
}

const identityOf = ({ id, requestId }: Request) => [id, requestId];

async function removeSentRows(sql: Sql, request: Request, nextPartRows: number): Promise<void> {
  await sql.rows(
    `WITH finished AS (DELETE FROM webhook_outbox WHERE ${UNCHANGED} AND events = $3)
     UPDATE webhook_outbox SET body = ${bodyOfRows('> $3')}, events = events - $3, part_rows = $4, ${AS_NEW_REQUEST}
     WHERE ${UNCHANGED} AND events > $3`,
    [...identityOf(request), request.rows, nextPartRows],
  );
}
