import type { Sql } from '#database';
import type { Gap } from '#events';
import type { Lease } from '#processor-host';

export async function saveGap(sql: Sql, { groupId, task }: Omit<Lease, 'epoch'>, gap: Gap): Promise<void> {
  await sql.rows('INSERT INTO gaps (group_id, task, gap) VALUES ($1, $2, $3)', [groupId, task, JSON.stringify(gap)]);
}
