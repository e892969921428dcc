import type { Value } from '../values/value.js';

/** A call's clock and chance follow from its row, so that a replay gives the same. */
export interface CallContext {
  /** This is what `Date` takes for now. */
  readonly timeMs: number;
  /** It is asked for only if `Math.random` is called. */
  readonly seed: () => string;
}

/** This is a job's JavaScript. What it throws, and a call that is stopped, is a `DataError`. */
export interface UserFunctions {
  call(name: string, values: readonly Value[], context: CallContext): Value;
  /** Runs `init`, `accumulate` for each input, and `computeResult` on a new instance. */
  aggregate(name: string, inputs: readonly { value: Value; timeMs: number }[], context: CallContext): Value;
  /** REGEXMATCH runs here, so that it can be stopped too. */
  regexMatch(text: string, pattern: string): number;
  /** This is how many calls were stopped so far for running too long or using too much memory. */
  readonly stopped: number;
  dispose(): void;
}
