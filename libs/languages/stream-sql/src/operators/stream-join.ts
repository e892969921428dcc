import { Kind } from '#core/scanner';
import type { Carried } from '../rows/carried.js';
import { newColumn, type Column } from '../rows/column.js';
import { computed, evaluateAll, firstOf, NULLS, type Evaluate } from '../rows/evaluate.js';
import { HEAD, HEAD_SIZE } from '../rows/heads.js';
import { fieldAt, recordsIn } from '../rows/records.js';
import type { Rows, Selection } from '../rows/rows.js';
import { scratch } from '../rows/scratch.js';
import { readCell, writeKey } from '../rows/stored-cells.js';
import { Writer } from '../rows/writer.js';
import type { Side } from '../run/fork.js';
import type { Holder, Stage } from '../run/stage.js';
import { Queues } from '../state/queues.js';
import { hasNull, type JoinTerms } from './join-key.js';
import { Pairs, type JoinRow, type JoinSide } from './join-pairs.js';
import { FIRST_FIELD, Keyed, TIMELINE, type Timers } from './keyed.js';
import { ReorderBuffer } from './reorder-buffer.js';

/** Each source has a slot for its record, one for its metadata, and one for its time. */
export const SLOTS = { metadata: 1, time: 2, each: 3 };

export interface StreamJoinSpec extends JoinTerms {
  readonly kind: 'join';
  /** This is the slot of the time on the left that ON bounds the right side's by. */
  readonly timeSlot: number;
  /** This is how long after that time a left row can find a match, and how long after its own a right row. */
  readonly waits: Readonly<Record<Side, number>>;
  readonly carried: (side: Side) => Carried;
}

/** A waiting row has these cells before its own: the last time that a match can have, and its key or NULL. */
const LATEST = 0;
const KEY = 1;

/** This is one side's rows: those that wait for their time, and for each key those that wait for a match. */
class Half implements JoinSide {
  readonly waiting: ReorderBuffer;
  readonly keys: Keyed;
  /** A held row's time in its queue is when it ends. */
  readonly held: Queues;
  readonly ends: Timers;

  constructor(
    stage: Stage,
    readonly side: Side,
    readonly carried: Carried,
  ) {
    const { state } = stage.run;
    this.waiting = new ReorderBuffer(stage, `${side}-waiting`);
    this.keys = new Keyed(stage, `${side}-keys`, FIRST_FIELD + 1);
    this.held = new Queues(state.log(stage.nameOf(`${side}-held`)));
    this.ends = this.keys.timers(FIRST_FIELD);
  }
}

const ownTime = computed((out, rows, selection) => {
  for (const row of selection) out.setNumber(row, Kind.integer, rows.timeAt(row));
});
/** After an earlier join, the first source has its time already. */
const firstTime = firstOf([fieldAt(SLOTS.time, []), ownTime], NULLS);
const passing = new Writer();
const cells = newColumn(2);

/** This joins two streams within a bound on time. At one time, left rows go first, then right ones, and then ends. */
export class StreamJoin implements Holder {
  readonly #left: Half;
  readonly #right: Half;
  readonly #since: Evaluate;

  constructor(
    readonly spec: StreamJoinSpec,
    private readonly stage: Stage,
  ) {
    this.#left = new Half(stage, 'left', spec.carried('left'));
    this.#right = new Half(stage, 'right', spec.carried('right'));
    this.#since = fieldAt(spec.timeSlot, []);
  }

  get due(): number {
    return Math.min(this.#left.waiting.due, this.#right.waiting.due, this.#left.ends.due, this.#right.ends.due);
  }

  accept(given: Rows, selection: Selection, side: Side): void {
    const half = side === 'left' ? this.#left : this.#right;
    const rows = this.#placed(given, selection, side);
    const cells = this.#cellsOf(rows, selection, half);
    half.waiting.add(rows, this.stage.inTime(rows, selection), cells);
  }

  #cellsOf(rows: Rows, selection: Selection, { side, carried }: Half): Column[] {
    const { spec, stage } = this;
    const keys = evaluateAll(side === 'left' ? spec.leftKeys : spec.rightKeys, rows, selection);
    const since = (side === 'left' ? this.#since : ownTime)(rows, selection);
    const own = [scratch.column(rows.size), scratch.column(rows.size)] as const;
    for (const row of selection) {
      const isTimed = since.kinds[row] === Kind.integer;
      own[LATEST].setNumber(row, Kind.float, isTimed ? since.numbers[row]! + spec.waits[side] : -Infinity);
      const start = scratch.bytes.length;
      for (const key of keys) writeKey(key, row, stage.run.locale, scratch.bytes);
      own[KEY].setBytes(
        row,
        hasNull(keys, row) ? Kind.null : Kind.text,
        scratch.bytes.bytes,
        start,
        scratch.bytes.length,
      );
    }
    return [...own, ...carried.read(rows, selection)];
  }

  fire(until: number): void {
    const left = this.#left;
    const right = this.#right;
    const pairs = new Pairs(this.spec, this.stage, left, right);
    for (let steps = this.stage.run.batchRows, time; steps > 0 && (time = this.due) < until; steps--) {
      if (left.waiting.due === time) this.#enter(left, right, pairs);
      else if (right.waiting.due === time) this.#enter(right, left, pairs);
      else this.#end(left.ends.due === time ? left : right, time, pairs);
    }
    pairs.send();
  }

  /** Holds a row that has been tried against all before it. No other may be waiting. */
  adopt(rows: Rows, side: Side, isMatched: boolean): void {
    const half = side === 'left' ? this.#left : this.#right;
    half.waiting.add(rows, [0], this.#cellsOf(this.#placed(rows, [0], side), [0], half));
    const address = half.waiting.take();
    const { log } = half.waiting;
    const held = this.#hold(half, address, this.#read(half, address));
    if (isMatched) held.log.mark(held.address);
    log.remove(address);
  }

  #placed(rows: Rows, selection: Selection, side: Side): Rows {
    if (side === 'left') return rows.withSlot(SLOTS.time, recordsIn(firstTime(rows, selection)));
    const before = new Array<undefined>(this.spec.slot).fill(undefined);
    return rows.withSlots([...before, rows.slots[0], rows.slots[SLOTS.metadata], recordsIn(ownTime(rows, selection))]);
  }

  /** Leaves the row in `passing` and its first two cells in `cells`. Gives the place of its own cells. */
  #read({ waiting }: Half, address: number): number {
    const from = waiting.log.read(address, passing.clear());
    from.skip(8 * HEAD_SIZE);
    readCell(from, cells, LATEST);
    readCell(from, cells, KEY);
    return from.at;
  }

  #findKey({ keys }: Half, timeline: number): number {
    const key = keys.newKey(timeline).byte(cells.kinds[KEY]!);
    if (cells.kinds[KEY] !== Kind.null) key.copy(passing.bytes, cells.starts[KEY], cells.ends[KEY]);
    return keys.table.find();
  }

  #enter(half: Half, other: Half, pairs: Pairs): void {
    const { waiting } = half;
    const time = waiting.due;
    const address = waiting.take();
    const cellsAt = this.#read(half, address);
    const latest = cells.numbers[LATEST]!;
    const partners = cells.kinds[KEY] === Kind.null ? 0 : this.#findKey(other, waiting.timelineOf(address));
    // No left row is still to come at this time, so a right row that waits no longer need not be held.
    const isHeld = half.side === 'left' || latest > time;
    const own = isHeld
      ? this.#hold(half, address, cellsAt)
      : { side: half, log: waiting.log, address, headAt: 0, cellsAt };
    if (isHeld) waiting.log.remove(address);

    const { held } = other;
    for (let entry = partners && held.first(partners); entry !== 0; entry = held.next(partners, entry)) {
      const partner = heldRow(other, entry);
      // They are held in the order of time, so a bound far from zero costs nothing for the rows in between.
      if (held.log.get(entry, partner.headAt / 8 + HEAD.time) > latest) break;
      pairs.add(own, partner);
    }
    if (!isHeld) pairs.end(own, time);
  }

  /** A row ends no sooner than the one before it, so each key needs one timer. */
  #hold(half: Half, address: number, cellsAt: number): JoinRow {
    const { waiting, keys, held, ends } = half;
    const id = this.#findKey(half, waiting.timelineOf(address)) || keys.insert();
    const before = held.last(id) === 0 ? -Infinity : held.timeOf(held.last(id));
    const end = Math.max(waiting.log.get(address, HEAD.time), cells.numbers[LATEST]!, before);
    held
      .newEntry(end)
      .copy(passing.bytes, 0, 8 * HEAD_SIZE)
      .copy(passing.bytes, cellsAt, passing.length);
    if (before === -Infinity) ends.set(id, end);
    return heldRow(half, held.push(id));
  }

  #end(half: Half, time: number, pairs: Pairs): void {
    const { keys, held, ends } = half;
    const id = ends.take();
    this.stage.noteFiring(keys.table.idAt(id, TIMELINE), time);
    const address = held.shift(id);
    if (held.first(id) === 0) keys.table.remove(id);
    else ends.set(id, held.timeOf(held.first(id)));
    pairs.end(heldRow(half, address), time);
  }
}

const heldRow = (side: Half, address: number): JoinRow => ({
  side,
  log: side.held.log,
  address,
  headAt: Queues.LINK_BYTES,
  cellsAt: Queues.LINK_BYTES + 8 * HEAD_SIZE,
});
