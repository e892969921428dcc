import type { Counters } from '#core/api';
import type { Picks, Test } from '../columns/form.js';
import type { Entry, Store, Packing, State } from '../state/store.js';
import type { Locale } from '../values/convert.js';
import { DataError, Exclusion } from '../values/data-error.js';
import { DateTime } from '../values/date-time.js';
import type { Row, Surroundings } from './row.js';
import type { Failure, Sink } from './sink.js';

export type Side = 'left' | 'right';

/** This is an operator's side of a GROUP BY in two phases. Its entries are data that a checkpoint could hold. */
export interface Digester<Entry = unknown> {
  /** In the first phase, it gives what the rows since the last call add up to. */
  takeDigest?(): Entry[];
  /** This is about how many entries that would give. */
  readonly digestSize?: number;
  /** In the second, it tells whether any row behind them would have been late. */
  isLate?(entries: readonly Entry[]): boolean;
  merge?(entries: readonly Entry[]): void;
}

export interface Operator {
  /** It may throw `DataError` if it leaves its state as it was. */
  accept(row: Row, side: Side): void;
  readonly digester?: Digester | undefined;
  /** A filter that can work on columns has one. */
  readonly test?: Test | undefined;
  /** A step's end has them if it only picks fields, and writes to no output. */
  readonly picks?: Picks | undefined;
}

export interface Reader {
  readonly stage: Stage;
  readonly side: Side;
}

/** Holds rows back until time has passed. */
export interface Holder extends Operator {
  /** This is the earliest time at which it has something to do, or Infinity. */
  readonly due: number;
  /** Every row up to `due` has come. */
  fire(due: number): void;
}

/** This is what the stages of one run share. */
export interface Run extends Surroundings {
  readonly locale: Locale;
  readonly sink: Sink;
  readonly state: State;
  readonly isFirstPhase: boolean;
  /** While a dead letter is replayed, these are the outputs that have missed it. */
  readonly onlyFor: readonly string[] | undefined;
  report(failure: Failure): void;
}

class LateError extends DataError {
  constructor(time: number, horizon: number) {
    const [own, closed] = [time, horizon].map((micros) => DateTime.fromMicros(micros).toString());
    super(`Late: its time is ${own}, and results up to ${closed} were out already.`);
  }
}

export const whyEarly = (time: number): string =>
  `Early: its time is ${DateTime.fromMicros(time).toString()}, over 5 minutes after its arrival.`;

/** A stage runs one operator. It passes rows on, counts them, and keeps one bad row from the rest. */
export class Stage {
  operator!: Operator;
  readonly readers: Reader[] = [];
  readonly feeders: Stage[] = [];
  /** This stage, or one after it, last fired at this time. A row due by then has missed its results. */
  horizon = -Infinity;

  constructor(
    readonly id: string,
    readonly step: string,
    readonly outputs: readonly string[],
    readonly counters: Counters,
    readonly run: Run,
    /** This is the last time at which it has fired itself. */
    public firedAt: number,
  ) {}

  open<Item>(part: string, packing?: Packing<Item>): [Store<Item>, Entry<Item>[]] {
    return this.run.state.open<Item>(`${this.id}/${part}`, packing);
  }

  send(row: Row): void {
    const { onlyFor } = this.run;
    for (const reader of this.readers)
      if (!onlyFor || reader.stage.outputs.some((output) => onlyFor.includes(output))) this.sendTo(reader, row);
  }

  sendTo({ stage, side }: Reader, row: Row): void {
    if (stage.counters !== this.counters) stage.counters.in++;
    try {
      stage.operator.accept(row, side);
    } catch (error) {
      stage.blame(row, error);
    }
  }

  /** Does work on one row among many, and gives nothing if that fails. */
  attempt<Result>(row: Row, work: () => Result): Result | undefined {
    try {
      return work();
    } catch (error) {
      return void this.blame(row, error);
    }
  }

  blame({ cause, values, time }: Row, error: unknown): void {
    if (!(error instanceof DataError)) throw error;
    const isLate = error instanceof LateError;
    this.counters[isLate ? 'late' : 'failed']++;
    const { step, outputs } = this;
    const isExcluded = error instanceof Exclusion;
    this.run.report({ step, reason: error.message, isLate, isExcluded, outputs, values, time, cause });
  }

  /** A holder calls this before it takes a row. */
  assertInTime({ time, cause }: Row, due: number): void {
    if (due <= this.horizon) throw new LateError(time, this.horizon);
    if (cause.isEarly) throw new DataError(whyEarly(time));
  }

  raiseHorizon(time: number): void {
    if (time <= this.horizon) return;
    this.horizon = time;
    for (const feeder of this.feeders) feeder.raiseHorizon(time);
  }
}
