import type { Sql } from '#platform/postgres';
import type { Watcher } from '../rules/watcher.js';

interface Ended {
  readonly rule: string;
  readonly subject: string;
  readonly raisedAt: Date;
  readonly endedAt: Date;
}

/** Tells the rules which of their alarms people have ended. */
export async function noteEndedAlarms(sql: Sql, groupId: number, { rules, watches }: Watcher): Promise<void> {
  const ended = await sql.rows<Ended>(
    `SELECT rule, subject, raised_at AS "raisedAt", cleared_at AS "endedAt"
     FROM alarms WHERE group_id = $1 AND ended_by IS NOT NULL`,
    [groupId],
  );
  for (const { rule, subject, raisedAt, endedAt } of ended) {
    const slot = rules.find(({ terms }) => terms.name === rule)?.slots.get(subject);
    if (slot?.watch?.kind === 'active' && Math.trunc(slot.watch.raisedMs) === raisedAt.getTime())
      watches.endAt(slot, endedAt.getTime());
  }
}
