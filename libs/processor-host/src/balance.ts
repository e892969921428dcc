import { groupBy } from '#foundation';
import type { LeaseView } from './checkpoint-store.js';

type TaskView = LeaseView['tasks'][number];

/**
 * The tasks that should be `worker`'s. Every worker reaches the same split from the same view, so there is no leader.
 * Shares differ by one at most, within each group and over all groups, and a task moves only when it must.
 */
export function fairShare({ workers, tasks }: LeaseView, worker: string): TaskView[] {
  const ordered = tasks.toSorted((a, b) => a.groupId - b.groupId || a.task - b.task);
  const shares = new Map(workers.toSorted().map((id): [string, TaskView[]] => [id, []]));
  if (!shares.has(worker)) return [];
  for (const group of groupBy(ordered, ({ groupId }) => groupId).values()) split(group, shares);
  return shares.get(worker)!;
}

function split(tasks: readonly TaskView[], shares: ReadonlyMap<string, TaskView[]>): void {
  const base = Math.floor(tasks.length / shares.size);
  const held = groupBy(tasks, ({ owner }) => owner);
  const holdsExtra = (id: string) => Number((held.get(id)?.length ?? 0) > base);

  // The tasks left over go to the least busy workers, and among equals to those that have them already.
  const quotas = [...shares]
    .sort(([a, shareOfA], [b, shareOfB]) => shareOfA.length - shareOfB.length || holdsExtra(b) - holdsExtra(a))
    .map(([id, share], rank) => {
      const quota = base + (rank < tasks.length % shares.size ? 1 : 0);
      return { share, quota, kept: held.get(id)?.slice(0, quota) ?? [] };
    });

  const staying = new Set(quotas.flatMap(({ kept }) => kept));
  const moving = tasks.filter((task) => !staying.has(task));
  for (const { share, quota, kept } of quotas) share.push(...kept, ...moving.splice(0, quota - kept.length));
}
