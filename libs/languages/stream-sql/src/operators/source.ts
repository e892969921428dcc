import { NULL_CELL } from '../columns/cells.js';
import { FieldColumn, type EventColumns } from '../columns/event-columns.js';
import { namesOf } from '../columns/forms-of-expressions.js';
import type { Inspected } from '../columns/inspected.js';
import { TimeReader } from '../columns/times.js';
import { evaluateAll, localesOf, type Cause, type Evaluate, type Row } from '../run/row.js';
import { whyEarly, type Digester, type Operator, type Stage } from '../run/stage.js';
import type { Table } from '../syntax/tree.js';
import { ExactClocks } from '../time/exact-clocks.js';
import { ClockSampler, type ClockSample } from '../time/clock-samples.js';
import { EARLIEST, EARLY_LIMIT, outOfOrderOf, type Timekeeper, type TimePolicy } from '../time/policy.js';
import { Tolerances } from '../time/tolerances.js';
import { keyOfAll, type Key } from '../values/compare.js';
import { toDateTime, type Locale } from '../values/convert.js';
import { DataError, Exclusion } from '../values/data-error.js';
import type { SqlRecord, Value } from '../values/value.js';
import { asDeclared } from './declared-columns.js';

export interface SourceSpec {
  readonly kind: 'source';
  readonly input: string;
  readonly table: Table | undefined;
  readonly timestamp: Evaluate | undefined;
  readonly over: readonly Evaluate[];
}

/** Microseconds fit a double only this near to 1970. */
const FIRST_TIME = Date.UTC(1700, 0) * 1000;
const LAST_TIME = Date.UTC(2200, 0) * 1000;

/** Gives each event of an input its time. Rows come to it with their arrival as that. */
export class Source implements Operator {
  readonly digester: Digester<ClockSample> | undefined;
  readonly #keeper: Timekeeper | undefined;
  readonly #watchesClocks: boolean;
  /** In a busy stream, an event often has the time of the one before. */
  readonly #last: { written: Value; locale: Locale; time: number } = { written: null, locale: {}, time: NaN };
  readonly #localeOf: (row: Row) => Locale;
  /** It is there if TIMESTAMP BY is a plain field. */
  readonly #ofColumns: { column: FieldColumn; reader: TimeReader } | undefined;
  readonly #sampler: ClockSampler | undefined;

  constructor(
    readonly spec: SourceSpec,
    private readonly stage: Stage,
    private readonly policy: TimePolicy,
    /** It is given for a live input whose rows wait for time to pass. */
    partitions: number | undefined,
  ) {
    const { isFirstPhase } = stage.run;
    this.#watchesClocks = isFirstPhase || (policy.name === 'exact' && partitions !== undefined);
    this.#localeOf = localesOf(stage.run.locale);
    if (!spec.timestamp) return;
    const tolerance = outOfOrderOf(policy);
    const names = spec.over.length === 0 && namesOf(spec.timestamp);
    if (names) this.#ofColumns = { column: new FieldColumn(names), reader: new TimeReader(stage.run.locale.zone) };
    if (isFirstPhase) this.#keeper = this.digester = this.#sampler = new ClockSampler(tolerance);
    else if (this.#watchesClocks) this.#keeper = this.digester = new ExactClocks((part) => stage.open(part), tolerance);
    else if (policy.name !== 'exact')
      this.#keeper = new Tolerances(
        stage.open('timelines'),
        policy,
        spec.over.length > 0 ? Infinity : (partitions ?? 1),
      );
  }

  watermarkAt(clock: number): number {
    return this.#keeper?.watermarkAt(clock) ?? clock;
  }

  accept(event: Row): void {
    const typed = this.spec.table ? this.#typed(event, this.spec.table) : event;
    const row = this.spec.timestamp ? this.#stamped(typed, this.spec.timestamp) : this.#arrived(typed);
    if (!row) return;
    this.stage.counters.out++;
    this.stage.send(row);
  }

  /** Tells whether `readTimes` and `acceptTime` may be called. */
  get readsColumns(): boolean {
    return !this.spec.table && (!this.spec.timestamp || this.#ofColumns !== undefined);
  }

  /** Tells whether `acceptAll` may be too. */
  get canAcceptAll(): boolean {
    return this.readsColumns && (!this.spec.timestamp || this.#sampler !== undefined);
  }

  /** Gives NaN for each row that `accept` would do more with than count it and apply the policy for time. */
  readTimes(columns: EventColumns, { arrivalMs = NaN }: Cause, times: Float64Array): void {
    const { start, end } = columns;
    const arrival = Math.round(arrivalMs * 1000);
    if (!this.#ofColumns) return void times.fill(arrival > this.stage.horizon ? arrival : NaN, start, end);
    const { column, reader } = this.#ofColumns;
    const cells = column.in(columns);
    for (let row = start; row < end; row++) {
      const time = reader.microsAt(columns.cells, cells[row] ?? NULL_CELL);
      times[row] = time >= FIRST_TIME && time < LAST_TIME && time - arrival <= EARLY_LIMIT ? time : NaN;
    }
  }

  /** Takes a time that `readTimes` gave. Returns the row's time, or nothing if it is dropped, and sends it nowhere. */
  acceptTime(own: number, cause: Cause): number | undefined {
    const { counters } = this.stage;
    counters.in++;
    const time = this.#admit(own, undefined, cause);
    if (time !== undefined) counters.out++;
    return time;
  }

  /** It sends them nowhere. */
  acceptAll(inspected: Inspected, from: number, to: number): void {
    this.#sampler?.admitAll(inspected, from, to);
    this.stage.counters.in += to - from;
    this.stage.counters.out += to - from;
  }

  #typed(row: Row, table: Table): Row {
    return { ...row, values: row.values.with(0, asDeclared(row.values[0] as SqlRecord, table, this.#localeOf(row))) };
  }

  /** Kafka may show an event a moment after we took the log for complete. It then counts as arriving now. */
  #arrived(row: Row): Row {
    const { horizon, run, counters } = this.stage;
    if (row.time > horizon || run.onlyFor) return row;
    counters.adjusted++;
    return { ...row, time: horizon + 1 };
  }

  #timeOf(written: Value, locale: Locale): number {
    if (written === null) throw new DataError('The value of TIMESTAMP BY is missing.');
    const last = this.#last;
    if (written === last.written && locale === last.locale) return last.time;
    const time = toDateTime(written, locale).micros;
    if (time < FIRST_TIME || time >= LAST_TIME) throw new DataError('The time lies outside the years 1700 to 2199.');
    last.written = written;
    last.locale = locale;
    return (last.time = time);
  }

  #stamped(row: Row, timestamp: Evaluate): Row | undefined {
    const { run } = this.stage;
    const own = this.#timeOf(timestamp(row, run), this.#localeOf(row));
    const over = this.spec.over.length > 0 ? evaluateAll(this.spec.over, row, run) : undefined;
    if (over?.includes(null)) throw new DataError('A key of TIMESTAMP BY OVER is missing.');
    const { values, cause } = row;
    const time = this.#admit(own, over && keyOfAll(over, run.locale), cause);
    if (time === undefined) return undefined;
    const isEarly = this.#watchesClocks && !run.onlyFor && own - row.time > EARLIEST;
    return { values, time, cause: isEarly ? { ...cause, isEarly } : cause };
  }

  #admit(own: number, over: Key | undefined, cause: Cause): number | undefined {
    const { run, counters, horizon } = this.stage;
    // A replay says nothing about anyone's clock.
    const time = this.#keeper && !run.onlyFor ? this.#keeper.admit(own, over, cause, horizon) : own;
    // Only `drop` asks for events to vanish. `adjust` can place any but one that is too far ahead.
    if (time === undefined && this.policy.name === 'adjust') throw new Exclusion(whyEarly(own));
    if (time === undefined) counters.late++;
    else if (time !== own) counters.adjusted++;
    return time;
  }
}
