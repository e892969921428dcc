import { getOrAdd, type NonEmpty } from '../collections.js';
import { DAY_MS } from './iso-8601.js';

const HOUR_MS = 3_600_000;
const DAYS_REMEMBERED = 4096;

export class Zone {
  readonly #format: Intl.DateTimeFormat;
  readonly #offsetsByDay = new Map<number, NonEmpty<number>>();

  constructor(readonly name: string) {
    this.#format = new Intl.DateTimeFormat('en', { timeZone: name, timeZoneName: 'longOffset' });
  }

  /** Tells when its clocks show this time: once, or around a change of the clocks twice or never. */
  instantsOf(wallMs: number): number[] {
    const offsets = this.#offsetsAround(wallMs);
    const instants = offsets.map((offset) => wallMs - offset);
    return offsets.length === 1 ? instants : instants.filter((ms) => ms + this.#offsetAt(ms) === wallMs);
  }

  /**
   * When a sender's clock showed this time, or nothing if that cannot be told. Of two occurrences it is the one nearer
   * to the event's arrival. A time that the clocks skip comes from a clock that changes late or early, and counts only
   * if it arrives within the hour.
   */
  instantMeant(wallMs: number, arrivalMs: number | undefined): number | undefined {
    const instants = this.instantsOf(wallMs);
    if (instants.length === 1) return instants[0];
    if (arrivalMs === undefined) return undefined;
    const distance = (ms: number) => Math.abs(ms - arrivalMs);
    const nearer = this.#offsetsAround(wallMs)
      .map((offset) => wallMs - offset)
      .reduce((first, second) => (distance(second) < distance(first) ? second : first));
    return instants.length > 0 || distance(nearer) <= HOUR_MS ? nearer : undefined;
  }

  /** Tells why `instantMeant` gave nothing, as the rest of a sentence that begins with the time. */
  doubtAbout(wallMs: number): string {
    return this.instantsOf(wallMs).length > 0
      ? `occurs twice in ${this.name}. Add its offset.`
      : `does not exist in ${this.name}: the clocks skip it.`;
  }

  /** Gives what its clocks show at an instant. */
  wallOf(ms: number): number {
    const offsets = this.#offsetsAround(ms);
    return ms + (offsets.length === 1 ? offsets[0] : this.#offsetAt(ms));
  }

  /** Gives the first time that its clocks show this time, or jump over it. */
  instantOf(wallMs: number): number {
    return this.instantsOf(wallMs)[0] ?? wallMs - this.#offsetsAround(wallMs)[0];
  }

  /** Asking `Intl` for every event would cost more than all else. */
  #offsetsAround(ms: number): NonEmpty<number> {
    const day = Math.floor(ms / DAY_MS);
    return getOrAdd(this.#offsetsByDay, day, () => {
      if (this.#offsetsByDay.size === DAYS_REMEMBERED) this.#offsetsByDay.clear();
      const before = this.#offsetAt((day - 1) * DAY_MS);
      const after = this.#offsetAt((day + 2) * DAY_MS);
      return before === after ? [before] : [before, after];
    });
  }

  #offsetAt(ms: number): number {
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /GMT(\D)(\d+):(\d+)(?::(\d+))?/.exec(this.#format.format(ms)) ?? [];
    return (sign === '+' ? 1000 : -1000) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
  }
}
