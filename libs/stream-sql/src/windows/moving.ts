import type { Aggregate } from '../aggregates/aggregate.js';
import { rollingOf, type Rolling } from '../aggregates/rolling.js';
import type { Row } from '../run/row.js';
import type { Holder, Stage } from '../run/stage.js';
import type { Entry } from '../state/ledger.js';
import { Queue } from '../state/queue.js';
import type { Key } from '../values/compare.js';
import type { Grouping, Window } from './grouping.js';
import { byAge, type Part } from './part.js';

interface Group {
  readonly key: Key;
  readonly parts: Queue<Entry<Part>>;
  readonly aggregates: readonly Rolling[];
}

const byOldestPart = (a: Group, b: Group) => byAge(a.parts.first!, b.parts.first!);

/** Hopping and sliding windows. Each part enters once and leaves once, however many windows hold it. */
export class MovingWindow implements Holder {
  readonly #groups = new Map<Key, Group>();
  /** The group of each part that is in the window, oldest first. */
  readonly #inside = new Queue<Group>();

  constructor(
    private readonly window: Window & { kind: 'hopping' | 'sliding' },
    private readonly aggregates: readonly Aggregate[],
    private readonly grouping: Grouping,
    private readonly stage: Stage,
  ) {
    for (const entry of grouping.restored.splice(0)) this.#enter(entry);
  }

  get digester(): Grouping {
    return this.grouping;
  }

  get due(): number {
    const { window, grouping } = this;
    if (window.kind === 'sliding') return Math.min(grouping.waiting.due, this.#oldest + window.size);
    const next = this.#inside.length > 0 ? this.stage.firedAt + 1 : grouping.waiting.due;
    return next === Infinity ? next : window.ends.ceil(next);
  }

  accept(row: Row): void {
    this.grouping.add(row);
  }

  fire(end: number): void {
    const { window, grouping } = this;
    const changed = new Set<Group>();
    for (let entries; (entries = grouping.waiting.take(end));)
      for (const entry of entries) changed.add(this.#enter(entry));
    const start = window.kind === 'sliding' ? end - window.size : window.ends.before(end, window.size);
    while (this.#oldest <= start) changed.add(this.#leave());

    const groups = window.kind === 'sliding' ? changed : [...this.#groups.values()].sort(byOldestPart);
    for (const { parts, aggregates } of groups) {
      if (parts.length === 0) continue;
      const { keys, cause } = parts.last!.item;
      grouping.send(keys, cause, end, (row) =>
        aggregates.map((each) => each.result(this.#blockOf(end), row, this.stage.run)),
      );
    }
  }

  get #oldest(): number {
    return this.#inside.first?.parts.first!.item.time ?? Infinity;
  }

  #blockOf(time: number): number {
    return Math.floor(time / this.window.size);
  }

  #enter(entry: Entry<Part>): Group {
    const { time, partials } = entry.item;
    const key = this.grouping.parts.groupKey(entry.item);
    const group = this.#groups.get(key) ?? { key, parts: new Queue(), aggregates: this.aggregates.map(rollingOf) };
    this.#groups.set(key, group);
    this.#inside.push(group);
    group.parts.push(entry);
    group.aggregates.forEach((aggregate, index) => aggregate.enter(partials[index], this.#blockOf(time)));
    return group;
  }

  #leave(): Group {
    const group = this.#inside.shift();
    const entry = group.parts.shift();
    this.grouping.parts.ledger.remove(entry);
    group.aggregates.forEach((aggregate, index) => aggregate.leave(entry.item.partials[index]));
    if (group.parts.length === 0) this.#groups.delete(group.key);
    return group;
  }
}
