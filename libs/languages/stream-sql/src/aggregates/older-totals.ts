import { Writer } from '../rows/writer.js';
import { Log } from '../state/log.js';
import type { Pages } from '../state/pages.js';
import type { State } from '../state/state.js';
import type { Queues } from '../state/queues.js';
import type { Aggregate } from './aggregate.js';
import { Totals } from './totals.js';

const passing = new Writer();

/**
 * For each of a queue's older entries, this has its total with all the older ones after it. They are worked out when
 * they are first asked for, so no checkpoint needs them, and a restored run adds floats in the same order.
 */
export class OlderTotals {
  /** An entry is the address of the next, and its totals. */
  readonly #log: Log;
  /** This has the address of each key's first. */
  readonly #firsts: Pages;
  readonly #addresses: Pages;
  #totals: readonly [Totals, Totals];

  constructor(
    state: State,
    private readonly queues: Queues,
    aggregates: readonly Aggregate[],
  ) {
    const store = state.unsaved();
    this.#log = new Log({ open: () => state.unsaved() }, '');
    this.#firsts = store.pages(0);
    this.#addresses = store.pages(1);
    this.#totals = [new Totals(aggregates), new Totals(aggregates)];
  }

  /** Reads the total of the entries up to `last`, if there are any. */
  read(id: number, last: number, into: Totals): Totals | undefined {
    const first = this.queues.first(id);
    if (first === 0 || first > last || into.folds.length === 0) return undefined;
    const from = this.#log.read(this.#firsts.get(id) || this.#build(id, last), passing.clear());
    from.number();
    return into.read(from);
  }

  /** It is called as the queue's first entry leaves. */
  drop(id: number): void {
    const first = this.#firsts.get(id);
    if (first === 0) return;
    this.#firsts.set(id, this.#log.get(first, 0));
    this.#log.remove(first);
  }

  #build(id: number, last: number): number {
    const { queues } = this;
    let count = 0;
    for (let entry = queues.first(id); entry !== 0 && entry <= last; entry = queues.next(id, entry))
      this.#addresses.set(count++, entry);
    let [own, later] = this.#totals;
    let next = 0;
    for (later.clear(); count > 0; [own, later] = [later, own]) {
      own.read(queues.read(this.#addresses.get(--count), passing.clear())).add(later);
      own.write(passing.clear().number(next));
      next = this.#log.append(passing);
    }
    this.#firsts.set(id, next);
    return next;
  }
}
