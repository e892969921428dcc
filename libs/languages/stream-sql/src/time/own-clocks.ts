import type { Column } from '../rows/column.js';
import { FLAG, HEAD, HEAD_SIZE } from '../rows/heads.js';
import type { Rows } from '../rows/rows.js';
import type { Stage } from '../run/stage.js';
import { SECOND } from '../values/units.js';
import { EARLIEST, OUTAGE } from './policy.js';
import { CLOCK, CLOCK_WIDTH, SenderClocks, SETTLING, SLOWEST } from './sender-clocks.js';

/** This is how far ahead of its arrival a clock that is plainly fast began, or 0. */
const LEAD = CLOCK_WIDTH;
/** Its time stands still between these arrivals, since events from long before its latest are coming. */
const HELD_FROM = CLOCK_WIDTH + 1;
const HELD_UNTIL = CLOCK_WIDTH + 2;
/** A sender's first clock has a bit for each of its others. Those have its id, and their own bits. */
const OTHERS = CLOCK_WIDTH + 3;
const FIRST = CLOCK_WIDTH + 4;

const CLOCKS_OF_A_SENDER = 4;
/** A day's window may be an hour longer than it says. */
const MARGIN = 3600 * SECOND + EARLIEST;

/**
 * Each sender's clock is a timeline of its own, so none waits for another or makes it late. An event that is far from
 * its sender's clock, and could not count there, begins another: the clock was set, or old readings come beside new.
 */
export class OwnClocks extends SenderClocks {
  constructor(
    stage: Stage,
    tolerance: number,
    private readonly reach: number,
  ) {
    super(stage, tolerance, FIRST + 1);
  }

  override admit(rows: Rows, row: number, time: number, senders: readonly Column[]): number {
    const { table } = this;
    const arrival = rows.head(row, HEAD.arrivalMs) * 1000;
    this.hear(arrival);
    const id = this.#clockFor(rows, row, time, senders, true);
    const lead = table.get(id, LEAD);
    if (time < table.get(id, CLOCK.latest) - SLOWEST - this.tolerance) this.#hold(id, arrival);
    this.observe(id, Math.min(time, arrival + lead), arrival, false);
    rows.heads[row * HEAD_SIZE + HEAD.sender] = id;
    if (time - arrival - lead > EARLIEST)
      rows.heads[row * HEAD_SIZE + HEAD.details] = rows.head(row, HEAD.details) + FLAG.early;
    return time;
  }

  override replay(rows: Rows, row: number, time: number, senders: readonly Column[]): void {
    rows.heads[row * HEAD_SIZE + HEAD.sender] = this.#clockFor(rows, row, time, senders, false);
  }

  /** In silence, time goes on by the sender's own clock once an outage would have ended. */
  watermarkOf(id: number, now: number): number {
    const { table } = this;
    if (!table.has(id)) return Infinity;
    if (now < table.get(id, HELD_UNTIL)) return -Infinity;
    const heardAt = table.get(id, CLOCK.heardAt);
    const latest = table.get(id, CLOCK.latest);
    const reached = heardAt - latest > SLOWEST + this.tolerance ? this.settledAt(id, now) : latest;
    return reached + Math.max(0, now - heardAt - OUTAGE) - this.tolerance;
  }

  /** A clock is kept until all that its events bear on is due. That is sent before any new clock can take its id. */
  protected override forget(id: number, now: number): void {
    const { table } = this;
    if (this.watermarkOf(id, now) <= table.get(id, CLOCK.latest) + this.reach + MARGIN) return;
    const first = table.get(id, FIRST);
    if (first !== 0) this.#setOthers(first, table.get(first, OTHERS) & ~table.get(id, OTHERS));
    if (first !== 0 || table.get(id, OTHERS) === 0) table.remove(id);
  }

  #clockFor(rows: Rows, row: number, time: number, senders: readonly Column[], mayBegin: boolean): number {
    const arrival = rows.head(row, HEAD.arrivalMs) * 1000;
    const first = this.findClock(0, senders, row, 0) || this.#begin(rows, row, time, senders);
    const others = this.table.get(first, OTHERS);
    if (others === 0 && this.#fits(first, time, arrival)) return first;

    const clocks = Array.from({ length: CLOCKS_OF_A_SENDER }, (_, which) => this.findClock(which, senders, row, 0));
    const fitting = clocks.filter((id) => id !== 0 && this.#fits(id, time, arrival));
    const free = clocks.indexOf(0);
    if (fitting.length > 0 || free < 0 || !mayBegin) {
      const distance = (id: number) => this.#distance(id, time, arrival);
      return (fitting.length > 0 ? fitting : clocks.filter(Boolean)).reduce((a, b) =>
        distance(b) < distance(a) ? b : a,
      );
    }
    this.findClock(free, senders, row, 0);
    const id = this.#begin(rows, row, time, senders);
    this.table.set(id, FIRST, first);
    this.table.set(id, OTHERS, 1 << free);
    this.#setOthers(first, others | (1 << free));
    return id;
  }

  #fits(id: number, time: number, arrival: number): boolean {
    const lead = this.table.get(id, LEAD);
    if (time - arrival - lead > EARLIEST || (lead > 0 && time - arrival <= EARLIEST)) return false;
    return time >= this.table.get(id, CLOCK.latest) - SLOWEST - this.tolerance || time > this.stage.horizonOf(id);
  }

  /** A clock that runs keeps its lag, and an upload goes on where it was. */
  #distance(id: number, time: number, arrival: number): number {
    const step = time - this.table.get(id, CLOCK.latest);
    return Math.min(Math.abs(step), Math.abs(step - (arrival - this.table.get(id, CLOCK.heardAt))));
  }

  #begin(rows: Rows, row: number, time: number, senders: readonly Column[]): number {
    const arrival = rows.head(row, HEAD.arrivalMs) * 1000;
    const lead = time - arrival > EARLIEST ? time - arrival : 0;
    const id = this.insert(rows, row, senders, Math.min(time, arrival + lead), arrival);
    this.table.set(id, LEAD, lead);
    for (const { firings } of this.stage.holders) if (firings?.has(id)) firings.remove(id);
    return id;
  }

  /** Two clocks that run side by side must not stop each other for ever. */
  #hold(id: number, arrival: number): void {
    const { table } = this;
    if (arrival > table.get(id, HELD_UNTIL) + SLOWEST) table.set(id, HELD_FROM, arrival);
    table.set(id, HELD_UNTIL, Math.min(arrival, table.get(id, HELD_FROM) + SLOWEST) + SETTLING);
  }

  #setOthers(id: number, others: number): void {
    this.table.set(id, OTHERS, others);
  }
}
