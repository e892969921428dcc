// What a group's checkpoints have put in the outbox, and what has not left it yet.
import type { WaitingWebhook } from '#core/api';
import { plural } from '#core/base';
import type { Sql } from '#platform/postgres';

/** Output that has waited so long is stuck, even if no try has failed. */
const STUCK_SECONDS = 60;

export interface WaitingOutput {
  readonly webhooks: readonly WaitingWebhook[];
  /** Why the first output that is stuck is so. */
  readonly problem: string | null;
}

export async function waitingOutputOf(sql: Sql, groupId: number): Promise<WaitingOutput> {
  const waiting = await sql.rows<WaitingWebhook & { kind: string }>(
    `SELECT kind, destination AS output, sum(items) AS events,
            coalesce(max(problem), CASE WHEN min(kept_since) < now() - make_interval(secs => $2) THEN $3 END) AS problem
     FROM outbox WHERE split_part(origin, '/', 1) = $1 GROUP BY 1, 2 ORDER BY 1 DESC, 2`,
    [groupId, STUCK_SECONDS, `The oldest has waited for over ${STUCK_SECONDS} s.`],
  );
  const stuck = waiting.find(({ problem }) => problem);
  return {
    webhooks: waiting.flatMap(({ kind, ...webhook }) => (kind === 'webhook' ? webhook : [])),
    problem: stuck
      ? `The ${stuck.kind} "${stuck.output}" has not taken ${plural(stuck.events, 'row')}. ${stuck.problem}`
      : null,
  };
}
