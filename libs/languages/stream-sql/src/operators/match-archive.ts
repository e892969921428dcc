import { Writer } from '../rows/writer.js';
import type { Stage } from '../run/stage.js';
import { decode, encode } from '../state/codec.js';
import type { Items } from '../state/items.js';
import { Queues } from '../state/queues.js';
import type { Bundle, Join } from './match-attempts.js';

const JOINS_IN_HAND = 4;
const passing = new Writer();

/** Keeps the earlier joins of bundles, so that a row costs the same however many attempts are open. */
export class MatchArchive {
  /** Each queue has an item, for its id. */
  readonly #owners: Items;
  /** An entry is some joins, under the last time at which one of their attempts began. */
  readonly #queues: Queues;

  constructor(stage: Stage) {
    const { state } = stage.run;
    this.#owners = state.items(stage.nameOf('bundles'), 0);
    this.#queues = new Queues(state.log(stage.nameOf('joins')));
  }

  /** It also drops the joins whose attempts all began before `since`. */
  tidy(bundle: Bundle, since: number): void {
    if (bundle.joins.length < JOINS_IN_HAND) return;
    const queues = this.#queues;
    const queue = (bundle.queue ||= this.#owners.add());
    queues.newEntry(bundle.lastStart).sizedText(encode(bundle.joins.splice(0)));
    queues.push(queue);
    while (queues.timeOf(queues.first(queue)) < since) queues.log.remove(queues.shift(queue));
  }

  /** Gives all the joins of a bundle that ends. */
  take(bundle: Bundle): Join[] {
    const queues = this.#queues;
    const joins: Join[] = [];
    for (let entry = queues.first(bundle.queue); entry !== 0; entry = queues.next(bundle.queue, entry))
      joins.push(...(decode(queues.read(entry, passing.clear()).sizedText()) as Join[]));
    this.drop(bundle);
    return joins.concat(bundle.joins);
  }

  drop({ queue }: Bundle): void {
    if (queue === 0) return;
    while (this.#queues.count(queue) > 0) this.#queues.log.remove(this.#queues.shift(queue));
    this.#owners.remove(queue);
  }
}
