import type { Gap } from '#core/events';
import type { Sql } from '#platform/postgres';
import type { Lease } from '#streams/leases';

export async function saveGap(sql: Sql, { groupId, task }: Omit<Lease, 'epoch'>, gap: Gap): Promise<void> {
  await sql.rows('INSERT INTO gaps (group_id, task, gap) VALUES ($1, $2, $3)', [groupId, task, JSON.stringify(gap)]);
}
