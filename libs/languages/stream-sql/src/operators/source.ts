import type { EventKey } from '../plan/event-keys.js';
import { isNull, type Column } from '../rows/column.js';
import { evaluateAll, type Evaluate } from '../rows/evaluate.js';
import { Metadata, type Events } from '../rows/events.js';
import { A_STREAM, HEAD, HEAD_SIZE, numberOfStream } from '../rows/heads.js';
import { Rows, type Selection } from '../rows/rows.js';
import { scratch } from '../rows/scratch.js';
import { microsAt } from '../rows/times.js';
import { whyEarly, type Operator, type Stage } from '../run/stage.js';
import type { Table } from '../syntax/tree.js';
import { OwnClocks } from '../time/own-clocks.js';
import { outOfOrderOf, type Timekeeper, type TimePolicy } from '../time/policy.js';
import { SenderClocks } from '../time/sender-clocks.js';
import { Tolerances } from '../time/tolerances.js';
import { toDateTime } from '../values/convert.js';
import { DataError, Exclusion } from '../values/data-error.js';
import { Declared } from './declared-columns.js';
import { checkDeclaredKey } from './declared-key.js';
import { hasNull } from './join-key.js';

export interface SourceSpec {
  readonly kind: 'source';
  readonly input: string;
  /** This is the dotted path of the field that its events are said to be partitioned by. */
  readonly keyPath: string | undefined;
  readonly table: Table | undefined;
  readonly timestamp: Evaluate | undefined;
  readonly over: readonly Evaluate[];
  /** Tells whether rows with equal values of these keys have one sender. */
  namesSender(keys: readonly EventKey[]): boolean;
}

interface Timing {
  readonly policy: TimePolicy;
  /** It is given for a live input whose rows wait for time to pass. */
  readonly partitions: number | undefined;
  /** This is how long after an event's time the query can still send a row that the event bears on. */
  readonly reach: number;
}

/** Microseconds fit a double only this near to 1970. */
const FIRST_TIME = Date.UTC(1700, 0) * 1000;
const LAST_TIME = Date.UTC(2200, 0) * 1000;

/** Gives each event of an input its time. Rows come to it with their arrival as that. */
export class Source implements Operator {
  readonly keeper: Timekeeper | undefined;
  /** These are shown all that it sends. */
  readonly watchers: { note(rows: Rows, selection: Selection): void }[] = [];
  isSending = false;
  isEnded = false;

  constructor(
    readonly spec: SourceSpec,
    private readonly stage: Stage,
    private readonly timing: Timing,
  ) {
    const { policy, partitions, reach } = timing;
    if (!spec.timestamp) return;
    if (policy.name !== 'exact')
      this.keeper = new Tolerances(stage, policy, spec.over.length > 0 ? Infinity : (partitions ?? 1));
    else if (partitions === undefined) return;
    else if (stage.run.timelines.areOwn) this.keeper = new OwnClocks(stage, outOfOrderOf(policy), reach);
    else this.keeper = new SenderClocks(stage, outOfOrderOf(policy));
  }

  watermarkAt(clock: number): number {
    return this.keeper?.watermarkAt(clock) ?? clock;
  }

  senderName(sender: number): string | undefined {
    return this.keeper instanceof SenderClocks ? this.keeper.nameOf(sender) : undefined;
  }

  accept(given: Rows, selection: Selection): void {
    const { spec, stage } = this;
    const events = given.slots[0] as Events;
    let rows = this.#rowsOf(events, selection);
    let left = stage.survivors(rows, selection);
    if (spec.keyPath !== undefined) checkDeclaredKey(spec.keyPath, events, rows, left);
    if (spec.table) {
      const declared = new Declared(events, spec.table, rows, left, stage.run.locale);
      left = stage.survivors(rows, left);
      rows = rows.withSlot(0, declared);
    }
    if (spec.timestamp) left = this.#stamp(rows, left, spec.timestamp, events);
    else this.#arrive(rows, left);
    left = stage.survivors(rows, left);
    stage.counters.out += left.length;
    for (const watcher of this.watchers) watcher.note(rows, left);
    this.isSending = true;
    stage.send(rows, left);
    this.isSending = false;
  }

  /** Other sources give the same events other times, so it has heads of its own. */
  #rowsOf(events: Events, selection: Selection): Rows {
    const { run } = this.stage;
    const stream = A_STREAM * numberOfStream(run.streams, events.stream);
    const heads = scratch.numbers(events.size * HEAD_SIZE);
    const rows = new Rows(run, events.size, heads, [events, new Metadata(events)]);
    heads.set(events.heads.subarray(0, events.size * HEAD_SIZE));
    if (stream > 0) for (const row of selection) heads[row * HEAD_SIZE + HEAD.details]! += stream;
    for (const row of events.faults.size > 0 ? selection : []) {
      const fault = events.faults.get(row);
      if (fault) rows.fail(row, fault);
    }
    return rows;
  }

  /** Kafka may show an event a moment after we took the log for complete. It then counts as arriving now. */
  #arrive(rows: Rows, selection: Selection): void {
    const { run, counters } = this.stage;
    const horizon = this.stage.horizonOf(0);
    for (const row of run.onlyFor || horizon === -Infinity ? [] : selection) {
      if (rows.timeAt(row) > horizon) continue;
      counters.adjusted++;
      rows.heads[row * HEAD_SIZE + HEAD.time] = horizon + 1;
    }
  }

  /** Leaves out the rows that the policy drops. */
  #stamp(rows: Rows, selection: Selection, timestamp: Evaluate, events: Events): Selection {
    const { spec, keeper } = this;
    const { counters, run } = this.stage;
    const written = timestamp(rows, selection);
    const over = evaluateAll(spec.over, rows, selection);
    const needsSenders = keeper instanceof SenderClocks && over.length === 0;
    const senders = needsSenders ? [events.fromMessages(events.envelopes.sender, selection)] : over;
    const horizon = this.stage.horizonOf(0);
    return rows.unfailed(selection).filter((row) => {
      const own = this.#timeAt(written, rows, row);
      if (over.length > 0 && hasNull(over, row))
        rows.fail(row, new DataError('A key of TIMESTAMP BY OVER is missing.'));
      if (rows.failures?.has(row)) return true;
      // A replay says nothing about anyone's clock.
      if (run.onlyFor) keeper?.replay?.(rows, row, own, senders);
      const time = keeper && !run.onlyFor ? keeper.admit(rows, row, own, senders, horizon) : own;
      // Only `drop` asks for events to vanish. `adjust` can place any but one that is too far ahead.
      if (time === undefined && this.timing.policy.name === 'adjust') rows.fail(row, new Exclusion(whyEarly(own)));
      else if (time === undefined) counters.late++;
      else if (time !== own) counters.adjusted++;
      if (time !== undefined) rows.heads[row * HEAD_SIZE + HEAD.time] = time;
      return time !== undefined;
    });
  }

  #timeAt(written: Column, rows: Rows, row: number): number {
    let time = microsAt(written, row);
    try {
      if (isNull(written.kinds[row]!)) throw new DataError('The value of TIMESTAMP BY is missing.');
      if (Number.isNaN(time))
        time = toDateTime(written.valueAt(row) ?? '', rows.localeAt(row, this.stage.run.locale)).micros;
      if (time < FIRST_TIME || time >= LAST_TIME) throw new DataError('The time lies outside the years 1700 to 2199.');
    } catch (error) {
      rows.fail(row, error);
    }
    return time;
  }
}
