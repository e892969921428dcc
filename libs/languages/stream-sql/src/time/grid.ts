import type { Zone } from '#core/base';
import { DAY, HOUR } from '../values/units.js';

/** This is 0001-01-01, a Monday, from which .NET counts. */
const ORIGIN = -62_135_596_800_000_000n;
/** Clocks go back by an hour, and in one zone by two. */
const LONGEST_SHIFT = 2 * HOUR;
/** Each zone of today differs from UTC by a multiple of this. */
const QUARTER = HOUR / 4;

/** These are times at even steps in UTC. All is in microseconds. */
export class Grid {
  readonly #phase: number;
  /** This is the last answer, and the earliest time known to have it. */
  readonly #last = { from: Infinity, ceiling: Infinity };

  constructor(
    readonly step: number,
    readonly offset = 0,
  ) {
    this.#phase = Number((ORIGIN + BigInt(offset)) % BigInt(step));
  }

  /** Gives the first of its times that is not before `time`. */
  ceil(time: number): number {
    const last = this.#last;
    if (time >= last.from && time <= last.ceiling) return last.ceiling;
    last.from = time;
    return (last.ceiling = this.firstFrom(time));
  }

  /** Tells when a window of this size begins that ends at one of its times. */
  startOf(end: number, size: number): number {
    return end - size;
  }

  /** Tells how long such a window can last. */
  longestOf(size: number): number {
    return size;
  }

  /** Gives a grid that has its times and more. The step must divide its own. */
  divided(step: number): Grid {
    return new Grid(step, this.offset);
  }

  protected firstFrom(time: number): number {
    return this.roundedUp(time);
  }

  protected roundedUp(time: number): number {
    const past = (time - this.#phase) % this.step;
    return time - past + (past > 0 ? this.step : 0);
  }
}

/** These are times at even steps on the clocks of a zone. */
export abstract class LocalGrid extends Grid {
  constructor(
    step: number,
    offset: number,
    protected readonly zone: Zone,
  ) {
    super(step, offset);
  }

  /** The zone's clocks are `before` ahead of UTC until `at`, and `after` from then on. */
  protected clocksNear(time: number): Record<'before' | 'at' | 'after', number> {
    const { beforeMs, atMs, afterMs } = this.zone.changeNear(Math.floor(time / 1000));
    return { before: beforeMs * 1000, at: atMs * 1000, after: afterMs * 1000 };
  }
}

/** Each step counts whenever the clocks show it, so the hour that they repeat has windows of its own. */
class EveryShowing extends LocalGrid {
  override longestOf(size: number): number {
    return size + this.step;
  }

  override divided(step: number): Grid {
    return new EveryShowing(step, this.offset, this.zone);
  }

  protected override firstFrom(time: number): number {
    const { before, at, after } = this.clocksNear(time);
    const unchanged = this.roundedUp(time + before) - before;
    return unchanged < at ? unchanged : this.roundedUp(Math.max(time, at) + after) - after;
  }
}

/** Each step counts once, when the clocks first show it or jump over it. So a night's shift may last 7 or 9 hours. */
class FirstShowing extends LocalGrid {
  override startOf(end: number, size: number): number {
    return this.#reaching(this.#nextShown(end) - size);
  }

  override longestOf(size: number): number {
    return size + LONGEST_SHIFT;
  }

  override divided(step: number): Grid {
    return new FirstShowing(step, this.offset, this.zone);
  }

  protected override firstFrom(time: number): number {
    return this.#reaching(this.#nextShown(time));
  }

  /** Gives the first step, as the clocks show it, that they had not reached before this time. */
  #nextShown(time: number): number {
    const { before, at, after } = this.clocksNear(time);
    return this.roundedUp(time <= at ? time + before : Math.max(at + before, time + after));
  }

  #reaching(shown: number): number {
    const { before, at, after } = this.clocksNear(shown);
    return shown - before < at ? shown - before : Math.max(at, shown - after);
  }
}

/** A short step needs no zone if it is the same in all, or if it keeps to no time of day. */
export function gridOf(step: number, offset: number, zone: Zone | undefined): Grid {
  if (zone && step > HOUR) return new FirstShowing(step, offset, zone);
  return zone && DAY % step === 0 && QUARTER % step !== 0
    ? new EveryShowing(step, offset, zone)
    : new Grid(step, offset);
}
