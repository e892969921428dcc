// Each row begins an attempt at a pattern. Attempts that no condition can tell apart have one future, so they go on as
// one bundle, and each works out what it has matched only when that is wanted. All here is data that state can hold.
import type { Value } from '../values/value.js';

/** This is what some rows give one of the things that MEASURES or DEFINE read. It is empty if none of them counts. */
export type Tally = readonly Value[];

export interface Tallying {
  /** A condition reads it. */
  readonly isTested: boolean;
  combine(earlier: Tally, later: Tally): Tally;
}

/** This is one way to go on. Its untested tallies count from its bundle's last join, when it was the thread `origin`. */
export interface Thread {
  readonly position: number;
  readonly origin: number;
  readonly tallies: readonly Tally[];
}

export interface Attempt {
  readonly start: number;
  readonly order: number;
  /** These are listed by the threads that its bundle had as it joined. */
  readonly tallies: readonly (readonly Tally[])[];
}

export interface Join {
  /** These are the bundle's threads as they were just before. */
  readonly threads: readonly Thread[];
  readonly attempts: readonly Attempt[];
}

export interface Bundle {
  threads: readonly Thread[];
  /** These are its last few joins. Any before them are in this queue of the archive. */
  joins: Join[];
  queue: number;
  size: number;
  lastStart: number;
}

export function newBundle(positions: readonly number[], start: number, order: number, none: readonly Tally[]): Bundle {
  const threads = positions.map((position, origin) => ({ position, origin, tallies: none }));
  const attempts = [{ start, order, tallies: positions.map(() => none) }];
  return { threads, joins: [{ threads: [], attempts }], queue: 0, size: 1, lastStart: start };
}

/** Gives each attempt that began at `since` or later, with all its tallies along this thread. */
export function attemptsOf(joins: readonly Join[], thread: Thread, since: number, all: readonly Tallying[]): Attempt[] {
  const combined = (earlier: readonly Tally[], later: readonly Tally[]) =>
    all.map((each, at) => (each.isTested ? later[at]! : each.combine(earlier[at]!, later[at]!)));
  const found: Attempt[] = [];
  let { origin, tallies } = thread;
  for (const { threads, attempts } of joins.toReversed()) {
    for (const attempt of attempts)
      if (attempt.start >= since) found.push({ ...attempt, tallies: [combined(attempt.tallies[origin]!, tallies)] });
    const before = threads[origin];
    if (!before) break;
    tallies = combined(before.tallies, tallies);
    origin = before.origin;
  }
  return found;
}

/** Moves the attempts of another bundle, whose threads are alike, into this one. */
export function join(
  large: Bundle,
  small: Bundle,
  smallJoins: readonly Join[],
  since: number,
  all: readonly Tallying[],
): void {
  const byThread = small.threads.map((thread) => attemptsOf(smallJoins, thread, since, all));
  const attempts = byThread[0]!.map((attempt, at) => ({
    ...attempt,
    tallies: byThread.map((own) => own[at]!.tallies[0]!),
  }));
  large.joins.push({ threads: large.threads, attempts });
  large.threads = large.threads.map(({ position, tallies }, origin) => ({
    position,
    origin,
    tallies: tallies.map((tally, at) => (all[at]!.isTested ? tally : [])),
  }));
  large.size += attempts.length;
  large.lastStart = Math.max(large.lastStart, small.lastStart);
}
