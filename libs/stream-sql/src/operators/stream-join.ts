import { laterCause, withValues, type Row } from '../run/row.js';
import type { Holder, Side, Stage } from '../run/stage.js';
import { Agenda } from '../state/agenda.js';
import type { Entry, Ledger } from '../state/ledger.js';
import type { Key } from '../values/compare.js';
import { joinKey, type JoinTerms } from './join-key.js';
import { WaitingRoom } from './waiting-room.js';

/** Each source has a slot for its record, one for its metadata, and one for its time. */
export const SLOTS = { metadata: 1, time: 2, each: 3 };

export interface StreamJoinSpec extends JoinTerms {
  readonly kind: 'join';
  /** The slot of the time on the left that ON bounds the right side's by. */
  readonly timeSlot: number;
  /** How long after that time a left row can find a match, and how long after its own a right row. */
  readonly waits: Readonly<Record<Side, number>>;
}

type Sided = Row & { readonly side: Side };

interface Held extends Sided {
  readonly key: Key | undefined;
  readonly until: number;
  isMatched: boolean;
}

/** A join of two streams within a bound on time. */
export class StreamJoin implements Holder {
  readonly #waiting: WaitingRoom<Sided>;
  readonly #ledger: Ledger<Held>;
  readonly #held = {
    left: new Map<Key | undefined, Set<Entry<Held>>>(),
    right: new Map<Key | undefined, Set<Entry<Held>>>(),
  };
  readonly #expiries = new Agenda<Entry<Held>[]>(() => []);

  constructor(
    private readonly spec: StreamJoinSpec,
    private readonly stage: Stage,
  ) {
    this.#waiting = new WaitingRoom(stage);
    const [ledger, entries] = stage.open<Held>('held');
    this.#ledger = ledger;
    for (const entry of entries) this.#hold(entry);
  }

  get due(): number {
    return Math.min(this.#waiting.due, this.#expiries.due);
  }

  accept({ values, time, cause }: Row, side: Side): void {
    const placed =
      side === 'right'
        ? withValues([], this.spec.slot, values[0]!, values[SLOTS.metadata] ?? null, time)
        : withValues(values, SLOTS.time, values[SLOTS.time] ?? time);
    this.#waiting.add({ values: placed, time, cause, side });
  }

  fire(time: number): void {
    this.#waiting.release(time, (row) => this.#match(row));
    for (const entry of this.#expiries.take(time) ?? []) this.#expire(entry);
  }

  #match(row: Sided): void {
    const { spec, stage } = this;
    const isLeft = row.side === 'left';
    const key = joinKey(isLeft ? spec.leftKeys : spec.rightKeys, row, stage.run);
    const since = isLeft ? (row.values[spec.timeSlot] as number | null) : row.time;
    const latest = (since ?? -Infinity) + spec.waits[row.side];
    const until = Math.max(row.time, latest);
    const { values, time, cause, side } = row;
    const own = this.#ledger.add({ values, time, cause, side, key, until, isMatched: false });
    this.#hold(own);
    if (key === undefined) return;

    for (const other of this.#held[isLeft ? 'right' : 'left'].get(key) ?? []) {
      // They are held in the order of time, so a bound far from zero costs nothing for the rows in between.
      if (other.item.time > latest) break;
      const [left, right] = isLeft ? [own, other] : [other, own];
      const values = withValues(left.item.values, spec.slot, ...right.item.values.slice(spec.slot));
      const pair = { values, time: row.time, cause: laterCause(other.item.cause, row.cause) };
      if (stage.attempt(pair, () => spec.on(pair, stage.run)) !== true) continue;
      for (const entry of [left, right].filter(({ item }) => !item.isMatched)) {
        entry.item.isMatched = true;
        this.#ledger.touch(entry);
      }
      stage.send(pair);
    }
  }

  #hold(entry: Entry<Held>): void {
    const { side, key, until } = entry.item;
    const alike = this.#held[side].get(key);
    if (alike) alike.add(entry);
    else this.#held[side].set(key, new Set<Entry<Held>>().add(entry));
    this.#expiries.at(until).push(entry);
  }

  #expire(entry: Entry<Held>): void {
    const { side, key, until, isMatched, values, cause } = entry.item;
    const alike = this.#held[side].get(key)!;
    if (alike.delete(entry) && alike.size === 0) this.#held[side].delete(key);
    this.#ledger.remove(entry);
    if (isMatched) return;
    if (side === 'right' || !this.spec.isOuter) this.stage.counters.filtered++;
    else this.stage.send({ values: withValues(values, this.spec.slot, null, null, null), time: until, cause });
  }
}
