import type { Inspected } from '../run/bulk.js';
import type { Cause } from '../run/row.js';
import type { Key } from '../values/compare.js';
import { SECOND } from '../values/units.js';
import type { Timekeeper } from './policy.js';

/** A clock that is behind by more is not waited for, unless all are. */
export const SLOWEST = 60 * SECOND;
const LAG_BAND = 5 * SECOND;

/** Whose clock an event tells of. Senders with no name are told apart by how far behind they are. */
export const clockKeyOf = (name: Key | undefined, lag: number, { partition }: Cause, tolerance: number): Key =>
  name ?? (lag > SLOWEST + tolerance ? -1 - partition : Math.floor(lag / LAG_BAND));

/** All that one sender's events within a second of arrival tell of its clock. Times are never past their arrivals. */
export type Hearing = [
  key: Key,
  isNameless: boolean,
  isRelayed: boolean,
  firstTime: number,
  firstArrival: number,
  highestTime: number,
  lastArrival: number,
];

interface Heard {
  readonly first: [Key, boolean, boolean, number, number];
  highestTime: number;
  lastArrival: number;
}

/** The policy `exact` in the first phase, which only listens. The second phase keeps the clocks. */
export class Hearings implements Timekeeper {
  readonly #heard = new Map<Key, Heard>();
  /** The same, by the codes of `Senders`. */
  #byCode: (Heard | undefined)[] = [];

  constructor(private readonly tolerance: number) {}

  admit(time: number, over: Key | undefined, cause: Cause): number {
    const arrival = cause.arrivalMs! * 1000;
    const latest = Math.min(time, arrival);
    const name = over ?? cause.sender;
    const key = clockKeyOf(name, arrival - latest, cause, this.tolerance);
    const heard = this.#heard.get(key);
    if (heard) {
      if (latest > heard.highestTime) heard.highestTime = latest;
      if (arrival > heard.lastArrival) heard.lastArrival = arrival;
      return time;
    }
    const first: Heard['first'] = [key, name === undefined, cause.isRelayed ?? false, latest, arrival];
    this.#heard.set(key, { first, highestTime: latest, lastArrival: arrival });
    return time;
  }

  admitAll({ cause, times, senders }: Inspected, from: number, to: number): void {
    const [{ codes, names }, arrival] = [senders!, cause.arrivalMs! * 1000];
    for (let row = from; row < to; row++) {
      const code = codes[row]!;
      const latest = Math.min(times[row]!, arrival);
      const heard = this.#byCode[code];
      if (heard) {
        if (latest > heard.highestTime) heard.highestTime = latest;
        if (arrival > heard.lastArrival) heard.lastArrival = arrival;
        continue;
      }
      this.admit(latest, names[code], cause);
      if (names[code] !== undefined) this.#byCode[code] = this.#heard.get(names[code]);
    }
  }

  watermarkAt(): number {
    return -Infinity;
  }

  get digestSize(): number {
    return this.#heard.size;
  }

  takeDigest(): Hearing[] {
    const all = [...this.#heard.values()];
    this.#heard.clear();
    this.#byCode = [];
    return all.map(({ first, highestTime, lastArrival }) => [...first, highestTime, lastArrival]);
  }
}
