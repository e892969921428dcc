import type { Aggregate } from '../aggregates/aggregate.js';
import { rollingOf, type Rolling } from '../aggregates/rolling.js';
import type { Stage } from '../run/stage.js';
import type { Entry } from '../state/store.js';
import { Queue } from '../state/queue.js';
import type { Key } from '../values/compare.js';
import { GroupedWindow, type Grouping, type Window } from './grouping.js';
import type { Part } from './part.js';

interface Group {
  readonly key: Key;
  readonly parts: Queue<Entry<Part>>;
  readonly aggregates: readonly Rolling[];
  /** These are those of its oldest part, which is slow to reach as often as a sort asks. */
  time: number;
  order: number;
}

const byOldestPart = (a: Group, b: Group) => a.time - b.time || a.order - b.order;

/** This serves hopping and sliding windows. Each part enters once and leaves once, however many windows hold it. */
export class MovingWindow extends GroupedWindow {
  readonly #groups = new Map<Key, Group>();
  /** This is the group of each part that is in the window, oldest first. */
  readonly #inside = new Queue<Group>();

  constructor(
    private readonly window: Window & { kind: 'hopping' | 'sliding' },
    private readonly aggregates: readonly Aggregate[],
    grouping: Grouping,
    private readonly stage: Stage,
  ) {
    super(grouping);
    for (const entry of grouping.restored.splice(0)) this.#enter(entry);
  }

  get due(): number {
    const { window, grouping } = this;
    if (window.kind === 'sliding') return Math.min(grouping.waiting.due, this.#oldest + window.size);
    const next = this.#inside.length > 0 ? this.stage.firedAt + 1 : grouping.waiting.due;
    return next === Infinity ? next : window.ends.ceil(next);
  }

  fire(end: number): void {
    const { window, grouping } = this;
    const changed: Group[] = [];
    for (let entries; (entries = grouping.waiting.take(end));)
      for (const entry of entries) changed.push(this.#enter(entry));
    const start = window.kind === 'sliding' ? end - window.size : window.ends.before(end, window.size);
    while (this.#oldest <= start) changed.push(this.#leave());

    const groups = window.kind === 'sliding' ? new Set(changed) : [...this.#groups.values()].sort(byOldestPart);
    const block = this.#blockOf(end);
    for (const { parts, aggregates } of groups) {
      if (!parts.last) continue;
      const { keys, cause } = parts.last.item;
      grouping.send(keys, cause, end, (row) => aggregates.map((each) => each.result(block, row, this.stage.run)));
    }
  }

  get #oldest(): number {
    return this.#inside.first?.time ?? Infinity;
  }

  #blockOf(time: number): number {
    return Math.floor(time / this.window.size);
  }

  #enter(entry: Entry<Part>): Group {
    const { time, partials } = entry.item;
    const key = this.grouping.parts.groupKey(entry.item);
    let group = this.#groups.get(key);
    if (!group) {
      group = { key, parts: new Queue(), aggregates: this.aggregates.map(rollingOf), time, order: entry.order };
      this.#groups.set(key, group);
    }
    this.#inside.push(group);
    group.parts.push(entry);
    group.aggregates.forEach((aggregate, index) => aggregate.enter(partials[index], this.#blockOf(time)));
    return group;
  }

  #leave(): Group {
    const group = this.#inside.shift();
    const entry = group.parts.shift();
    this.grouping.parts.store.remove(entry);
    group.aggregates.forEach((aggregate, index) => aggregate.leave(entry.item.partials[index]));
    const next = group.parts.first;
    if (next) [group.time, group.order] = [next.item.time, next.order];
    else this.#groups.delete(group.key);
    return group;
  }
}
