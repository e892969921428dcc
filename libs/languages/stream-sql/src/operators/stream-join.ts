import { getOrAdd, groupBy } from '#core/base';
import { laterCause, withValues, type Row } from '../run/row.js';
import type { Side, Stage } from '../run/stage.js';
import { Agenda } from '../state/agenda.js';
import type { Entry, Store } from '../state/store.js';
import type { Key } from '../values/compare.js';
import { joinKey, type JoinTerms } from './join-key.js';
import { ReorderBuffer } from './reorder-buffer.js';

/** Each source has a slot for its record, one for its metadata, and one for its time. */
export const SLOTS = { metadata: 1, time: 2, each: 3 };

export interface StreamJoinSpec extends JoinTerms {
  readonly kind: 'join';
  /** This is the slot of the time on the left that ON bounds the right side's by. */
  readonly timeSlot: number;
  /** This is how long after that time a left row can find a match, and how long after its own a right row. */
  readonly waits: Readonly<Record<Side, number>>;
}

interface Held extends Row {
  readonly side: Side;
  readonly key: Key | undefined;
  readonly until: number;
  isMatched: boolean;
}

/** Only a left row of their own time can match these right rows. They end with it, so no checkpoint needs them. */
interface Passing {
  readonly rows: Held[];
  byKey: Map<Key | undefined, Held[]> | undefined;
}

function addTo({ rows, byKey }: Passing, row: Held): void {
  rows.push(row);
  const alike = byKey?.get(row.key);
  if (alike) alike.push(row);
  else byKey?.set(row.key, [row]);
}

/** Few are searched sooner than sorted. */
const FEW = 64;

function withKey(passing: Passing, key: Key): readonly Held[] {
  if (passing.rows.length <= FEW) return passing.rows.filter((row) => row.key === key);
  return (passing.byKey ??= groupBy(passing.rows, (row) => row.key)).get(key) ?? [];
}

/** This joins two streams within a bound on time. */
export class StreamJoin extends ReorderBuffer {
  readonly #store: Store<Held>;
  readonly #held = {
    left: new Map<Key | undefined, Set<Entry<Held>>>(),
    right: new Map<Key | undefined, Set<Entry<Held>>>(),
  };
  readonly #expiries = new Agenda<Entry<Held>[]>(() => []);

  constructor(
    private readonly spec: StreamJoinSpec,
    stage: Stage,
  ) {
    super(stage);
    const [store, entries] = stage.open<Held>('held');
    this.#store = store;
    for (const entry of entries) this.#hold(entry);
  }

  override get due(): number {
    return Math.min(super.due, this.#expiries.due);
  }

  fire(time: number): void {
    const passing: Passing = { rows: [], byKey: undefined };
    this.release(time, (row, side) => this.#match(this.#heldOf(row, side), passing));
    for (const { isMatched } of passing.rows) if (!isMatched) this.stage.counters.filtered++;
    for (const entry of this.#expiries.take(time) ?? []) this.#expire(entry);
  }

  #heldOf({ values: own, time, cause }: Row, side: Side): Held {
    const { spec, stage } = this;
    const isLeft = side === 'left';
    const values = isLeft
      ? withValues(own, SLOTS.time, own[SLOTS.time] ?? time)
      : withValues([], spec.slot, own[0] ?? null, own[SLOTS.metadata] ?? null, time);
    const key = joinKey(isLeft ? spec.leftKeys : spec.rightKeys, { values, time, cause }, stage.run);
    return {
      values,
      time,
      cause,
      side,
      key,
      until: Math.max(time, this.#latestFor(values, time, side)),
      isMatched: false,
    };
  }

  /** Gives the last time that a match can have. */
  #latestFor(values: Row['values'], time: number, side: Side): number {
    const since = side === 'left' ? (values[this.spec.timeSlot] as number | null) : time;
    return (since ?? -Infinity) + this.spec.waits[side];
  }

  #match(own: Held, passing: Passing): void {
    const { values, time, side, key } = own;
    if (side === 'right' && own.until === time) addTo(passing, own);
    else this.#hold(this.#store.add(own));
    if (key === undefined) return;

    const latest = this.#latestFor(values, time, side);
    for (const entry of this.#held[side === 'left' ? 'right' : 'left'].get(key) ?? []) {
      // They are held in the order of time, so a bound far from zero costs nothing for the rows in between.
      if (entry.item.time > latest) break;
      const { isMatched } = entry.item;
      this.#pair(own, entry.item);
      if (entry.item.isMatched !== isMatched) this.#store.touch(entry);
    }
    if (side === 'left' && time <= latest) for (const other of withKey(passing, key)) this.#pair(own, other);
  }

  #pair(own: Held, other: Held): void {
    const { spec, stage } = this;
    const [left, right] = own.side === 'left' ? [own, other] : [other, own];
    const values = withValues(left.values, spec.slot, ...right.values.slice(spec.slot));
    const pair = { values, time: own.time, cause: laterCause(other.cause, own.cause) };
    if (stage.attempt(pair, () => spec.on(pair, stage.run)) !== true) return;
    own.isMatched = other.isMatched = true;
    stage.send(pair);
  }

  #hold(entry: Entry<Held>): void {
    const { side, key, until } = entry.item;
    getOrAdd(this.#held[side], key, () => new Set()).add(entry);
    this.#expiries.at(until).push(entry);
  }

  #expire(entry: Entry<Held>): void {
    const { side, key, until, isMatched, values, cause } = entry.item;
    const alike = this.#held[side].get(key);
    if (alike?.delete(entry) && alike.size === 0) this.#held[side].delete(key);
    this.#store.remove(entry);
    if (isMatched) return;
    if (side === 'right' || !this.spec.isOuter) this.stage.counters.filtered++;
    else this.stage.send({ values: withValues(values, this.spec.slot, null, null, null), time: until, cause });
  }
}
