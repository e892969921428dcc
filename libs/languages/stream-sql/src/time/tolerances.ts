import type { Cause } from '../run/row.js';
import type { Entry, Store } from '../state/store.js';
import type { Key } from '../values/compare.js';
import { DAY, SECOND } from '../values/units.js';
import { EARLY_LIMIT, OUTAGE, outOfOrderOf, type Timekeeper, type TimePolicy } from './policy.js';

/** This is a partition, or one key of it under OVER. */
export interface Timeline {
  readonly key: Key;
  latest: number;
  heardAt: number;
}

/** These are the policies `adjust` and `drop`, as Stream Analytics has them. */
export class Tolerances implements Timekeeper {
  readonly #timelines: Map<Key, Entry<Timeline>>;
  readonly #store: Store<Timeline>;
  readonly #outOfOrder: number;
  readonly #lateArrival: number;

  constructor(
    [store, entries]: [Store<Timeline>, Entry<Timeline>[]],
    private readonly policy: TimePolicy,
    /** This is how many there are in all. Under OVER a new one can always appear. */
    private readonly timelineCount: number,
  ) {
    const { lateArrivalSeconds = 5 } = policy;
    this.#store = store;
    this.#timelines = new Map(entries.map((entry) => [entry.item.key, entry]));
    this.#outOfOrder = outOfOrderOf(policy);
    this.#lateArrival = lateArrivalSeconds < 0 ? Infinity : Math.round(lateArrivalSeconds * SECOND);
  }

  admit(
    time: number,
    over: Key | undefined,
    { partition, arrivalMs = NaN }: Cause,
    horizon: number,
  ): number | undefined {
    // With no arrival, as in a file, the two rules that need one never apply.
    const arrival = arrivalMs * 1000;
    if (time - arrival > EARLY_LIMIT) return undefined;
    const key = over === undefined ? partition : `${partition}/${typeof over}/${over}`;
    let entry = this.#timelines.get(key);
    const ordered = Math.max((entry?.item.latest ?? -Infinity) - this.#outOfOrder, horizon + 1);
    const floor = arrival - this.#lateArrival > ordered ? arrival - this.#lateArrival : ordered;
    if (time < floor && this.policy.name === 'drop') return undefined;

    if (!entry) this.#timelines.set(key, (entry = this.#store.add({ key, latest: -Infinity, heardAt: arrival })));
    entry.item.latest = Math.max(entry.item.latest, time, floor);
    entry.item.heardAt = arrival;
    this.#store.touch(entry);
    return Math.max(time, floor);
  }

  watermarkAt(now: number): number {
    const idle = now - this.#lateArrival;
    const hasNoLimit = idle === -Infinity;
    let slowest = hasNoLimit || this.#timelines.size === this.timelineCount ? Infinity : idle;
    for (const entry of this.#timelines.values()) {
      const { key, latest, heardAt } = entry.item;
      // With no limit on lateness, one silent partition would hold back all results for ever.
      const reached = hasNoLimit && now - heardAt >= OUTAGE ? Math.max(latest, now - OUTAGE) : latest;
      slowest = Math.min(slowest, Math.max(reached - this.#outOfOrder, idle));
      if (hasNoLimit ? now - heardAt < DAY : latest >= idle) continue;
      this.#timelines.delete(key);
      this.#store.remove(entry);
    }
    return slowest < Infinity ? slowest : now - OUTAGE - this.#outOfOrder;
  }
}
