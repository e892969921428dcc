import type { DataError } from '../values/data-error.js';
import type { Value } from '../values/value.js';

/** A call's clock and chance follow from its row, so that a replay gives the same. */
export interface CallContext {
  /** This is what `Date` takes for now. */
  readonly timeMs: number;
  /** It is asked for only if `Math.random` is called. */
  readonly seed: () => string;
}

export interface FunctionCall {
  readonly values: readonly Value[];
  readonly context: CallContext;
}

export interface AggregateCall {
  readonly inputs: readonly { readonly value: Value; readonly timeMs: number }[];
  readonly context: CallContext;
}

/**
 * This is a job's JavaScript. Each method gives a result for each call, which is a `DataError` if the call threw or was
 * stopped. It throws `JobHalt` once four calls of one batch were stopped.
 */
export interface UserFunctions {
  call(name: string, calls: readonly FunctionCall[]): (Value | DataError)[];
  /** Each call runs `init`, `accumulate` for each input, and `computeResult` on a new instance. */
  aggregate(name: string, calls: readonly AggregateCall[]): (Value | DataError)[];
  /** REGEXMATCH runs here, so that it can be stopped too. */
  regexMatch(calls: readonly { text: string; pattern: string }[]): (number | DataError)[];
  /** This is how many calls were stopped so far for running too long or using too much memory. */
  readonly stopped: number;
  dispose(): void;
}
