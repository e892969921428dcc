import { Kind } from '#core/scanner';
import { RecentKeys } from '../operators/recent-keys.js';
import { isNull, newColumn, type Column } from '../rows/column.js';
import { FLAG, HEAD, HEAD_SIZE } from '../rows/heads.js';
import type { Rows } from '../rows/rows.js';
import { readCell, writeKey } from '../rows/stored-cells.js';
import { Writer } from '../rows/writer.js';
import type { Stage } from '../run/stage.js';
import type { Items } from '../state/items.js';
import type { Table } from '../state/table.js';
import { toText } from '../values/convert.js';
import { unlessDataError } from '../values/data-error.js';
import { DAY, SECOND } from '../values/units.js';
import { EARLIEST, OUTAGE, type Timekeeper } from './policy.js';

/** A clock that is behind by more is not waited for, unless all are. */
export const SLOWEST = 60 * SECOND;
/** Old events are uploaded far faster than they happened, so their order is judged by arrival, in spans of this. */
export const SETTLING = 5 * SECOND;
export const REMEMBERED = { nameless: 120 * SECOND, onTime: 600 * SECOND, slow: DAY };
const LAG_BAND = 5 * SECOND;

/** These are a clock's fields. */
export const CLOCK = {
  /** This is its highest time, but never past the arrival: a fast clock makes no other late. */
  latest: 0,
  heardAt: 1,
  /** This is its last pause of a second or more. */
  pause: 2,
  traits: 3,
  /** These are `latest` as it stood when the span of `heardAt` began, and the span before that. */
  spanStart: 4,
  spanBefore: 5,
} as const;
export const CLOCK_WIDTH = 6;

export const TRAIT = {
  nameless: 1,
  /** It is another job, whose rows come as much later as it has waited for its own senders. */
  relayed: 2,
  /** It was slow in an earlier second too. One slow message may only have been held up. */
  wasSlow: 4,
  /** It came before any result was due, when nothing says that it is the odd one. */
  cameFirst: 8,
  /** Its last event was not late. */
  counts: 16,
  heardTwice: 32,
} as const;

const spanOf = (time: number) => Math.floor(time / SETTLING);

/** Under the policy `exact` no time is changed, and the watermark follows each sender's clock apart. */
export class SenderClocks implements Timekeeper {
  /** A key is a byte that tells a sender's clocks apart, and then the sender's keys. */
  readonly table: Table;
  readonly #recent: RecentKeys;
  /** Its one item has when the last silence of all senders ended. */
  readonly #waking: Items;
  #heardAt: number;

  constructor(
    protected readonly stage: Stage,
    protected readonly tolerance: number,
    width = CLOCK_WIDTH,
  ) {
    this.table = stage.run.state.table(stage.nameOf('clocks'), width);
    this.#recent = new RecentKeys(this.table);
    this.#waking = stage.run.state.items(stage.nameOf('waking'), 1);
    this.#heardAt = stage.run.state.open(stage.nameOf('heard'), (): number => this.#heardAt).saved ?? -Infinity;
  }

  admit(rows: Rows, row: number, time: number, senders: readonly Column[], horizon: number): number {
    const arrival = rows.head(row, HEAD.arrivalMs) * 1000;
    const latest = Math.min(time, arrival);
    this.hear(arrival);
    const id = this.#find(rows, row, arrival - latest, senders) || this.insert(rows, row, senders, latest, arrival);
    // A clock that is set back is a wrong one from then on, and must not be waited for where it stood.
    const setBack = this.table.get(id, CLOCK.latest) - latest;
    if (setBack > SLOWEST && setBack > this.slowest(id)) this.#setLatest(id, latest);
    this.observe(id, latest, arrival, time > horizon);
    rows.heads[row * HEAD_SIZE + HEAD.sender] = id;
    if (time - arrival > EARLIEST) rows.heads[row * HEAD_SIZE + HEAD.details]! += FLAG.early;
    return time;
  }

  replay(rows: Rows, row: number, _time: number, senders: readonly Column[]): void {
    rows.heads[row * HEAD_SIZE + HEAD.sender] = this.#find(rows, row, 0, senders);
  }

  nameOf(id: number): string | undefined {
    if (!this.table.has(id) || this.table.get(id, CLOCK.traits) & TRAIT.nameless) return undefined;
    const from = this.table.readKey(id, new Writer());
    const cell = newColumn(1);
    const names: string[] = [];
    for (from.byte(); from.at < from.end; names.push(unlessDataError(() => toText(cell.valueAt(0) ?? '')) ?? ''))
      readCell(from, cell, 0);
    return names.join(', ');
  }

  watermarkAt(now: number): number {
    const { table, patience } = this;
    const reached = { present: Infinity, past: Infinity, uploads: Infinity };
    let isAnyExpected = false;
    let relayLag = 0;
    let leftAt = -Infinity;
    for (let id = 1; id < table.limit; id++) {
      if (!table.has(id)) continue;
      const heardAt = table.get(id, CLOCK.heardAt);
      const traits = table.get(id, CLOCK.traits);
      const lag = heardAt - table.get(id, CLOCK.latest);
      const silence = now - heardAt;
      const isPresent = lag <= this.slowest(id);
      const isSlow = isPresent && lag > this.tolerance;
      const kind = traits & TRAIT.nameless ? 'nameless' : isSlow && traits & TRAIT.wasSlow ? 'slow' : 'onTime';
      const keptUntil = heardAt + patience + REMEMBERED[kind];
      if (now > keptUntil) {
        if (isPresent) leftAt = Math.max(leftAt, (Math.floor(keptUntil / SECOND) + 1) * SECOND);
        this.forget(id, now);
        continue;
      }
      const isDoubted = isSlow && silence >= SETTLING && !isKnownToBeSlow(traits);
      const isAwaited = silence < patience + (isPresent || !(traits & TRAIT.relayed) ? 0 : patience);
      isAnyExpected ||= isAwaited || (isSlow && !isDoubted && silence < table.get(id, CLOCK.pause) * 1.25);
      if (isPresent && traits & TRAIT.relayed) relayLag = Math.max(relayLag, lag);
      if (isPresent && (!isDoubted || traits & TRAIT.heardTwice))
        reached.present = Math.min(reached.present, heardAt - (isDoubted ? 0 : lag) + Math.max(0, silence - OUTAGE));
      if (isPresent || !isAwaited) continue;
      reached.past = Math.min(reached.past, this.settledAt(id, now));
      if (this.#isUpload(id)) reached.uploads = Math.min(reached.uploads, this.settledAt(id, now));
    }
    if (!isAnyExpected) return now - patience - relayLag;
    if (this.#isWaking(now)) return -Infinity;
    if (reached.present < Infinity) return Math.min(now, reached.present, reached.uploads) - this.tolerance;
    if (reached.past === Infinity) return now - patience;
    // A backlog skips the seconds in which the last present clock still moved time on.
    const left = this.#isWaking(leftAt) || reached.uploads < Infinity ? -Infinity : leftAt - patience;
    return Math.max(reached.past - this.tolerance, left);
  }

  /** Notes when the last silence of all senders ended. */
  wake(at: number): void {
    if (!this.#waking.has(0)) this.#waking.add(0);
    this.#waking.set(0, 0, at);
  }

  /** Looks for one of a sender's clocks. `band` tells senders with no name apart. */
  findClock(which: number, senders: readonly Column[], row: number, band: number): number {
    const isNameless = isNull(senders[0]!.kinds[row]!);
    const recent = this.#recent.find(senders, row, which, isNameless ? band : 0);
    if (recent !== 0) return recent;
    const key = this.table.newKey().byte(which);
    if (isNameless) key.byte(Kind.missing).number(band);
    else for (const column of senders) writeKey(column, row, this.stage.run.locale, key);
    return this.#recent.note(this.table.find());
  }

  hear(arrival: number): void {
    if (arrival - this.#heardAt >= this.patience) this.wake(arrival);
    if (arrival > this.#heardAt) this.#heardAt = arrival;
  }

  protected get patience(): number {
    return OUTAGE + this.tolerance;
  }

  /** A clock that is behind by more is a wrong one. */
  protected slowest(id: number): number {
    return SLOWEST + this.tolerance + (this.table.get(id, CLOCK.traits) & TRAIT.relayed ? this.patience : 0);
  }

  /** Adds the clock that `findClock` has missed. */
  protected insert(rows: Rows, row: number, senders: readonly Column[], latest: number, arrival: number): number {
    const id = this.table.insert();
    const traits =
      (isNull(senders[0]!.kinds[row]!) ? TRAIT.nameless : 0) |
      (rows.head(row, HEAD.details) & FLAG.relayed ? TRAIT.relayed : 0) |
      (this.#isWaking(arrival) ? TRAIT.cameFirst : 0);
    this.table.set(id, CLOCK.traits, traits);
    this.table.set(id, CLOCK.heardAt, arrival);
    this.#setLatest(id, latest);
    return id;
  }

  protected observe(id: number, time: number, arrival: number, counts: boolean): void {
    const { table } = this;
    const { numbers } = table;
    const at = table.toWrite(id, 0);
    const latest = numbers[at + CLOCK.latest]!;
    const heardAt = numbers[at + CLOCK.heardAt]!;
    const isLater = arrival > heardAt;
    let traits = (numbers[at + CLOCK.traits]! & ~TRAIT.counts) | (counts ? TRAIT.counts : 0);
    if (isLater && Math.floor(arrival / SECOND) > Math.floor(heardAt / SECOND))
      traits = (traits & ~TRAIT.wasSlow) | TRAIT.heardTwice | (heardAt - latest > this.tolerance ? TRAIT.wasSlow : 0);
    numbers[at + CLOCK.traits] = traits;
    if (time > latest) numbers[at + CLOCK.latest] = time;
    if (isLater) numbers[at + CLOCK.heardAt] = arrival;
    if (arrival - heardAt >= SECOND) numbers[at + CLOCK.pause] = arrival - heardAt;
    const spans = isLater ? spanOf(arrival) - spanOf(heardAt) : 0;
    if (spans > 0) {
      table.set(id, CLOCK.spanBefore, spans > 1 ? latest : table.get(id, CLOCK.spanStart));
      table.set(id, CLOCK.spanStart, latest);
    }
  }

  /** Gives the time that the clock had come to at least a span ago. */
  protected settledAt(id: number, now: number): number {
    const spans = spanOf(now) - spanOf(this.table.get(id, CLOCK.heardAt));
    return this.table.get(id, spans <= 0 ? CLOCK.spanBefore : spans === 1 ? CLOCK.spanStart : CLOCK.latest);
  }

  protected forget(id: number, _now: number): void {
    this.table.remove(id);
  }

  #find(rows: Rows, row: number, lag: number, senders: readonly Column[]): number {
    const isWrong = lag > SLOWEST + this.tolerance;
    return this.findClock(0, senders, row, isWrong ? -1 - rows.head(row, HEAD.partition) : Math.floor(lag / LAG_BAND));
  }

  #setLatest(id: number, latest: number): void {
    for (const field of [CLOCK.latest, CLOCK.spanStart, CLOCK.spanBefore]) this.table.set(id, field, latest);
  }

  /** Old events that count are waited for while they gain on the present, or one of their windows would be cut. */
  #isUpload(id: number): boolean {
    const { table } = this;
    const gain = table.get(id, CLOCK.latest) - table.get(id, CLOCK.spanBefore) - table.get(id, CLOCK.pause);
    return gain > SLOWEST && (table.get(id, CLOCK.traits) & TRAIT.counts) !== 0;
  }

  /** After a silence, the first to speak may not be the slowest. */
  #isWaking(now: number): boolean {
    return this.#waking.has(0) && now - this.#waking.get(0, 0) < SETTLING;
  }
}

const isKnownToBeSlow = (traits: number) =>
  (traits & (TRAIT.wasSlow | TRAIT.relayed)) !== 0 ||
  (traits & (TRAIT.cameFirst | TRAIT.heardTwice)) === TRAIT.cameFirst;
