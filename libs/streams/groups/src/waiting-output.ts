// What a group's checkpoints have stored, and what has not reached its stream or webhook yet.
import type { WaitingWebhook } from '#core/api';
import { plural } from '#core/base';
import type { Sql } from '#platform/postgres';

/** Output that has waited so long is stuck, even if no try has failed. */
const STUCK_SECONDS = 60;
const OVERDUE = `min(kept_since) < now() - make_interval(secs => ${STUCK_SECONDS})`;

export interface WaitingOutput {
  readonly webhooks: readonly WaitingWebhook[];
  /** Why the first output that is stuck is so. */
  readonly problem: string | null;
}

export async function waitingOutputOf(sql: Sql, groupId: number): Promise<WaitingOutput> {
  const webhooks = await sql.rows<WaitingWebhook>(
    `SELECT output, sum(events) AS events, coalesce(max(problem), CASE WHEN ${OVERDUE} THEN $2 END) AS problem
     FROM webhook_outbox WHERE group_id = $1 GROUP BY 1 ORDER BY 1`,
    [groupId, `The oldest has waited for over ${STUCK_SECONDS} s.`],
  );
  const streams = await sql.rows<{ stream: string }>(
    `SELECT stream FROM outbox WHERE starts_with(origin, $1) GROUP BY 1 HAVING ${OVERDUE} ORDER BY 1`,
    [`${groupId}/`],
  );
  const problems = [
    ...webhooks
      .filter(({ problem }) => problem)
      .map(
        ({ output, events, problem }) => `The webhook "${output}" has not taken ${plural(events, 'row')}. ${problem}`,
      ),
    ...streams.map(({ stream }) => `Events for "${stream}" have not reached Kafka in over ${STUCK_SECONDS} s.`),
  ];
  return { webhooks, problem: problems[0] ?? null };
}
