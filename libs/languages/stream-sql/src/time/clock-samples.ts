import { must } from '#core/base';
import { copied } from '../columns/cells.js';
import type { Inspected } from '../columns/inspected.js';
import type { Cause } from '../run/row.js';
import type { Key } from '../values/compare.js';
import { SECOND } from '../values/units.js';
import type { Timekeeper } from './policy.js';

/** A clock that is behind by more is not waited for, unless all are. */
export const SLOWEST = 60 * SECOND;
const LAG_BAND = 5 * SECOND;

export const arrivalOf = ({ arrivalMs }: Cause): number => must(arrivalMs, 'a live event has an arrival') * 1000;

/** Tells whose clock an event tells of. Senders with no name are told apart by how far behind they are. */
export const clockKeyOf = (name: Key | undefined, lag: number, { partition }: Cause, tolerance: number): Key =>
  name ?? (lag > SLOWEST + tolerance ? -1 - partition : Math.floor(lag / LAG_BAND));

/** This is what a sender's events in one second of arrival tell of its clock. No time is past its arrival. */
export type ClockSample = [...FirstSample, highestTime: number, lastArrival: number];
type FirstSample = [key: Key, isNameless: boolean, isRelayed: boolean, firstTime: number, firstArrival: number];

const HIGHEST_TIME = 0;
const LAST_ARRIVAL = 1;
const CODE = 2;
const WIDTH = 3;
const NO_CODE = -1;

/** This is the policy `exact` in the first phase, which only listens. The second phase keeps the clocks. */
export class ClockSampler implements Timekeeper {
  /** These are listed by slot. What later events add is in `#numbers`. */
  #samples: FirstSample[] = [];
  #numbers = new Float64Array(0);
  readonly #slotsByKey = new Map<Key, number>();
  /** These are listed by the codes of `Senders`. The slot itself tells whether it is still that sender's. */
  #lastSlots = new Int32Array(0);

  constructor(private readonly tolerance: number) {}

  admit(time: number, over: Key | undefined, cause: Cause): number {
    const arrival = arrivalOf(cause);
    const latest = Math.min(time, arrival);
    this.#observe(this.#slotOf(over ?? cause.sender, latest, arrival, cause), latest, arrival);
    return time;
  }

  admitAll({ cause, times, senders }: Inspected, from: number, to: number): void {
    const { codes, names } = must(senders, 'events with times of their own have senders');
    const arrival = arrivalOf(cause);
    if (names.length > this.#lastSlots.length)
      this.#lastSlots = copied(this.#lastSlots, new Int32Array(2 * names.length));
    for (let row = from; row < to; row++) {
      const code = codes[row]!;
      const latest = Math.min(times[row]!, arrival);
      let slot = this.#lastSlots[code]!;
      if (slot >= this.#samples.length || this.#numbers[slot * WIDTH + CODE] !== code) {
        slot = this.#lastSlots[code] = this.#slotOf(names[code] ?? cause.sender, latest, arrival, cause);
        if (names[code] !== undefined) this.#numbers[slot * WIDTH + CODE] = code;
      }
      this.#observe(slot, latest, arrival);
    }
  }

  watermarkAt(): number {
    return -Infinity;
  }

  get digestSize(): number {
    return this.#samples.length;
  }

  takeDigest(): ClockSample[] {
    const heard = this.#samples;
    const numbers = this.#numbers;
    this.#samples = [];
    this.#slotsByKey.clear();
    return heard.map((start, slot) => [
      ...start,
      numbers[slot * WIDTH + HIGHEST_TIME]!,
      numbers[slot * WIDTH + LAST_ARRIVAL]!,
    ]);
  }

  #slotOf(name: Key | undefined, latest: number, arrival: number, cause: Cause): number {
    const key = clockKeyOf(name, arrival - latest, cause, this.tolerance);
    const known = this.#slotsByKey.get(key);
    if (known !== undefined) return known;
    const slot = this.#samples.push([key, name === undefined, cause.isRelayed ?? false, latest, arrival]) - 1;
    this.#slotsByKey.set(key, slot);
    const at = slot * WIDTH;
    if (at === this.#numbers.length) this.#numbers = copied(this.#numbers, new Float64Array(2 * at + WIDTH));
    this.#numbers[at + HIGHEST_TIME] = this.#numbers[at + LAST_ARRIVAL] = -Infinity;
    this.#numbers[at + CODE] = NO_CODE;
    return slot;
  }

  #observe(slot: number, latest: number, arrival: number): void {
    const numbers = this.#numbers;
    const at = slot * WIDTH;
    if (latest > numbers[at + HIGHEST_TIME]!) numbers[at + HIGHEST_TIME] = latest;
    if (arrival > numbers[at + LAST_ARRIVAL]!) numbers[at + LAST_ARRIVAL] = arrival;
  }
}
