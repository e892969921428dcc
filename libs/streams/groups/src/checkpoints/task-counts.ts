// What a task's checkpoints left undone, counted for users to see.
import { plainText } from '#core/base';
import type { Sql } from '#platform/postgres';
import type { Checkpoint, Lease } from '#streams/leases';

export async function countWithheld(sql: Sql, { groupId, task }: Lease, byKind: Checkpoint['withheld']): Promise<void> {
  if (!Object.values(byKind).some((count) => count > 0)) return;
  await sql.rows(
    `UPDATE tasks SET withheld = withheld || (
       SELECT jsonb_object_agg(key, value::bigint + coalesce((withheld -> key)::bigint, 0)) FROM jsonb_each($3))
     WHERE group_id = $1 AND task = $2`,
    [groupId, task, JSON.stringify(byKind)],
  );
}

export async function countRefusedPatches(sql: Sql, { groupId, task }: Lease, reasons: string[]): Promise<void> {
  const latest = reasons.at(-1);
  if (latest === undefined) return;
  await sql.rows(
    `UPDATE tasks SET refused_patches = refused_patches + $3, patch_refusal = $4, patch_refused_at = now()
     WHERE group_id = $1 AND task = $2`,
    [groupId, task, reasons.length, plainText(latest, 2000)],
  );
}
