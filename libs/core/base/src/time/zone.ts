import { getOrAdd, type NonEmpty } from '../collections.js';
import { DAY_MS } from './iso-8601.js';

const HOUR_MS = 3_600_000;
const DAYS_REMEMBERED = 4096;

/** A zone's clocks are `beforeMs` ahead of UTC until `atMs`, and `afterMs` from then on. With no change, that is Infinity. */
type Change = Readonly<Record<'beforeMs' | 'atMs' | 'afterMs', number>>;

export class Zone {
  readonly #format: Intl.DateTimeFormat;
  readonly #changesByDay = new Map<number, Change>();

  constructor(readonly name: string) {
    this.#format = new Intl.DateTimeFormat('en', { timeZone: name, timeZoneName: 'longOffset' });
  }

  /** Tells when its clocks show this time: once, or around a change of the clocks twice or never. */
  instantsOf(wallMs: number): number[] {
    const instants = this.#offsetsAround(wallMs).map((offset) => wallMs - offset);
    return instants.length === 1 ? instants : instants.filter((ms) => this.wallOf(ms) === wallMs);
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
    const { beforeMs, atMs, afterMs } = this.changeNear(ms);
    return ms + (ms < atMs ? beforeMs : afterMs);
  }

  /** Gives the first time that its clocks show this time. If they skip it, that is when they would have. */
  instantOf(wallMs: number): number {
    return this.instantsOf(wallMs)[0] ?? wallMs - this.#offsetsAround(wallMs)[0];
  }

  /** It holds for a day to either side. Asking `Intl` for every event would cost more than all else. */
  changeNear(ms: number): Change {
    const day = Math.floor(ms / DAY_MS);
    return getOrAdd(this.#changesByDay, day, () => {
      if (this.#changesByDay.size === DAYS_REMEMBERED) this.#changesByDay.clear();
      return this.#changeBetween((day - 1) * DAY_MS, (day + 2) * DAY_MS);
    });
  }

  #changeBetween(fromMs: number, toMs: number): Change {
    const beforeMs = this.#offsetAt(fromMs);
    const afterMs = this.#offsetAt(toMs);
    if (beforeMs === afterMs) return { beforeMs, atMs: Infinity, afterMs };
    let atMs = toMs;
    for (let earlierMs = fromMs; atMs - earlierMs > 1;) {
      const middleMs = Math.floor((earlierMs + atMs) / 2);
      if (this.#offsetAt(middleMs) === beforeMs) earlierMs = middleMs;
      else atMs = middleMs;
    }
    return { beforeMs, atMs, afterMs };
  }

  #offsetsAround(ms: number): NonEmpty<number> {
    const { beforeMs, afterMs } = this.changeNear(ms);
    return beforeMs === afterMs ? [beforeMs] : [beforeMs, afterMs];
  }

  #offsetAt(ms: number): number {
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /GMT(\D)(\d+):(\d+)(?::(\d+))?/.exec(this.#format.format(ms)) ?? [];
    return (sign === '+' ? 1000 : -1000) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
  }
}
