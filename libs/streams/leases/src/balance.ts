import { groupBy, itemAt, lastOf, must } from '#core/base';
import type { LeaseView } from './checkpoint-store.js';

type TaskView = LeaseView['tasks'][number];

/** One group. Each worker gets `base` of its tasks, and those in `extras` get one more. */
interface Split {
  readonly tasks: readonly TaskView[];
  readonly held: ReadonlyMap<string | null, readonly TaskView[]>;
  readonly base: number;
  readonly extras: Set<string>;
}

/**
 * The tasks that should be `worker`'s. Every worker reaches the same split from the same view, so there is no leader.
 * Shares differ by one at most, within each group and over all groups, and no task moves while they do.
 */
export function fairShare({ workers, tasks }: LeaseView, worker: string): TaskView[] {
  if (!workers.includes(worker)) return [];
  const ids = workers.toSorted();
  const ordered = tasks.toSorted((a, b) => a.groupId - b.groupId || a.task - b.task);
  const splits = [...groupBy(ordered, ({ groupId }) => groupId).values()].map((tasks): Split => {
    const held = groupBy(tasks, ({ owner }) => owner);
    const base = Math.floor(tasks.length / ids.length);
    return { tasks, held, base, extras: new Set() };
  });
  dealExtras(splits, ids);
  return splits.flatMap((split) => shareOf(split, ids, worker));
}

const holdsExtra = ({ held, base }: Split, id: string) => (held.get(id)?.length ?? 0) > base;

/** Those who hold one keep it, the rest go to the least busy, and then the busiest give up what they must. */
function dealExtras(splits: readonly Split[], ids: readonly string[]): void {
  const loads = new Map(ids.map((id) => [id, 0]));
  const loadOf = (id: string) => must(loads.get(id), 'each worker has a load');
  const leastBusyFirst = () => ids.toSorted((a, b) => loadOf(a) - loadOf(b));
  const give = ({ extras }: Split, id: string) => (extras.add(id), loads.set(id, loadOf(id) + 1));
  const take = ({ extras }: Split, id: string) => (extras.delete(id), loads.set(id, loadOf(id) - 1));

  for (const mayHave of [holdsExtra, (split: Split, id: string) => !split.extras.has(id)]) {
    for (const split of splits) {
      const left = (split.tasks.length % ids.length) - split.extras.size;
      const takers = left > 0 ? leastBusyFirst().filter((id) => mayHave(split, id)) : [];
      for (const id of takers.slice(0, left)) give(split, id);
    }
  }
  for (;;) {
    const ranked = leastBusyFirst();
    const least = itemAt(ranked, 0);
    const most = lastOf(ranked);
    if (loadOf(most) - loadOf(least) <= 1) return;
    const movable = splits.filter(({ extras }) => extras.has(most) && !extras.has(least));
    const split = movable.findLast((split) => !holdsExtra(split, most) || holdsExtra(split, least)) ?? lastOf(movable);
    take(split, most);
    give(split, least);
  }
}

function shareOf({ tasks, held, base, extras }: Split, ids: readonly string[], worker: string): TaskView[] {
  const quotas = ids.map((id) => {
    const quota = base + Number(extras.has(id));
    return { quota, kept: held.get(id)?.slice(0, quota) ?? [] };
  });
  const staying = new Set(quotas.flatMap(({ kept }) => kept));
  const moving = tasks.filter((task) => !staying.has(task));
  const shares = quotas.map(({ quota, kept }) => [...kept, ...moving.splice(0, quota - kept.length)]);
  return itemAt(shares, ids.indexOf(worker));
}
