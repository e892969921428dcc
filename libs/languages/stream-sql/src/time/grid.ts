import type { Zone } from '#core/base';

/** This is 0001-01-01, a Monday, from which .NET counts. */
const ORIGIN = -62_135_596_800_000_000n;

/** These are times at even steps, on the clocks of a zone or else of UTC. All is in microseconds. */
export class Grid {
  readonly #phase: number;
  /** This is the last answer, and the earliest time known to have it. */
  readonly #last = { from: Infinity, ceiling: Infinity };

  constructor(
    private readonly step: number,
    offset = 0,
    private readonly zone?: Zone,
  ) {
    this.#phase = Number((ORIGIN + BigInt(offset)) % BigInt(step));
  }

  /** Gives the first of its times that is not before `time`. */
  ceil(time: number): number {
    const last = this.#last;
    if (time >= last.from && time <= last.ceiling) return last.ceiling;
    last.from = time;
    return (last.ceiling = this.#ceil(time));
  }

  #ceil(time: number): number {
    const wall = this.#wallOf(time);
    const past = (wall - this.#phase) % this.step;
    const instant = this.#instantOf(wall - past + (past > 0 ? this.step : 0));
    // In the hour that the clocks repeat, the step's first showing has gone by.
    return instant >= time ? instant : this.#instantOf(this.#wallOf(instant) + this.step);
  }

  before(time: number, length: number): number {
    return this.#instantOf(this.#wallOf(time) - length);
  }

  #wallOf(time: number): number {
    const { zone } = this;
    return zone ? shifted(time, (ms) => zone.wallOf(ms)) : time;
  }

  #instantOf(wall: number): number {
    const { zone } = this;
    return zone ? shifted(wall, (ms) => zone.instantOf(ms)) : wall;
  }
}

function shifted(micros: number, shift: (ms: number) => number): number {
  const ms = Math.floor(micros / 1000);
  return micros + (shift(ms) - ms) * 1000;
}
