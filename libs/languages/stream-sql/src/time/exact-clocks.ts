import type { Cause } from '../run/row.js';
import type { Entry, Store } from '../state/store.js';
import type { Key } from '../values/compare.js';
import { DAY, SECOND } from '../values/units.js';
import { arrivalOf, clockKeyOf, SLOWEST, type ClockSample } from './clock-samples.js';
import { OUTAGE, type Timekeeper } from './policy.js';

/** Old events are uploaded far faster than they happened, so their order is judged by arrival, in spans of this. */
const SETTLING = 5 * SECOND;
const REMEMBERED = { nameless: 120 * SECOND, onTime: 600 * SECOND, slow: DAY };

export interface SenderClock {
  readonly key: Key;
  readonly isNameless: boolean;
  /** It is another job, whose rows come as much later as it has waited for its own senders. */
  readonly isRelayed?: boolean;
  /** This is its highest time, but never past the arrival: a fast clock makes no other late. */
  latest: number;
  heardAt: number;
  /** This is its last pause of a second or more. */
  pause: number;
  /** This is `latest` as it stood when the span of `heardAt` began, and the span before that. */
  earlier: readonly [number, number];
}

const spanOf = (time: number) => Math.floor(time / SETTLING);

/** Under the policy `exact` no time is changed, and the watermark follows each sender's clock apart. */
export class ExactClocks implements Timekeeper {
  readonly #clocks: Map<Key, Entry<SenderClock>>;
  readonly #store: Store<SenderClock>;
  /** This is when the last silence of all senders ended. */
  readonly #waking: { readonly store: Store<{ at: number }>; readonly entry: Entry<{ at: number }> };
  #heardAt = -Infinity;

  constructor(
    open: <Item>(part: string) => [Store<Item>, Entry<Item>[]],
    private readonly tolerance: number,
  ) {
    const [store, entries] = open<SenderClock>('clocks');
    const [wakings, [waking]] = open<{ at: number }>('waking');
    this.#store = store;
    this.#clocks = new Map(entries.map((entry) => [entry.item.key, entry]));
    this.#heardAt = entries.reduce((last, { item }) => Math.max(last, item.heardAt), -Infinity);
    this.#waking = { store: wakings, entry: waking ?? wakings.add({ at: -Infinity }) };
  }

  admit(time: number, over: Key | undefined, cause: Cause): number {
    const arrival = arrivalOf(cause);
    const latest = Math.min(time, arrival);
    const name = over ?? cause.sender;
    const key = clockKeyOf(name, arrival - latest, cause, this.tolerance);
    this.#observe(key, name === undefined, cause.isRelayed, latest, arrival);
    return time;
  }

  /** Within a second, the events between a sender's first and its last leave no trace on its clock. */
  merge(samples: readonly ClockSample[]): void {
    for (const [key, isNameless, isRelayed, firstTime, firstArrival, highestTime, lastArrival] of samples) {
      this.#observe(key, isNameless, isRelayed || undefined, firstTime, firstArrival);
      this.#observe(key, isNameless, isRelayed || undefined, highestTime, lastArrival);
    }
  }

  #observe(key: Key, isNameless: boolean, isRelayed: boolean | undefined, latest: number, arrival: number): void {
    if (arrival - this.#heardAt >= this.#patience) {
      this.#waking.entry.item.at = arrival;
      this.#waking.store.touch(this.#waking.entry);
    }
    this.#heardAt = Math.max(this.#heardAt, arrival);

    const entry = this.#clocks.get(key);
    if (!entry) {
      this.#clocks.set(
        key,
        this.#store.add({ key, isNameless, isRelayed, latest, heardAt: arrival, pause: 0, earlier: [latest, latest] }),
      );
      return;
    }
    const clock = entry.item;
    if (arrival > clock.heardAt) {
      const spans = spanOf(arrival) - spanOf(clock.heardAt);
      if (spans > 0) clock.earlier = [clock.latest, spans > 1 ? clock.latest : clock.earlier[0]];
      if (arrival - clock.heardAt >= SECOND) clock.pause = arrival - clock.heardAt;
      clock.heardAt = arrival;
    }
    clock.latest = Math.max(clock.latest, latest);
    this.#store.touch(entry);
  }

  watermarkAt(now: number): number {
    let ofPresent = Infinity;
    let ofPast = Infinity;
    let isAnyExpected = false;
    let relayLag = 0;
    let leftAt = -Infinity;
    for (const entry of this.#clocks.values()) {
      const { key, isNameless, isRelayed, latest, heardAt, pause, earlier } = entry.item;
      const lag = heardAt - latest;
      const silence = now - heardAt;
      const relayWait = isRelayed ? this.#patience : 0;
      const isPresent = lag <= SLOWEST + this.tolerance + relayWait;
      const isSlow = isPresent && lag > this.tolerance;
      const keptUntil = heardAt + this.#patience + REMEMBERED[isNameless ? 'nameless' : isSlow ? 'slow' : 'onTime'];
      if (now > keptUntil) {
        if (isPresent) leftAt = Math.max(leftAt, (Math.floor(keptUntil / SECOND) + 1) * SECOND);
        this.#clocks.delete(key);
        this.#store.remove(entry);
        continue;
      }
      const isAwaited = silence < this.#patience + (isPresent ? 0 : relayWait);
      isAnyExpected ||= isAwaited || (isSlow && silence < pause * 1.25);
      if (isPresent && isRelayed) relayLag = Math.max(relayLag, lag);
      if (isPresent) ofPresent = Math.min(ofPresent, latest + Math.max(0, silence - OUTAGE));
      else if (isAwaited) ofPast = Math.min(ofPast, [earlier[1], earlier[0]][spanOf(now) - spanOf(heardAt)] ?? latest);
    }
    if (!isAnyExpected) return now - this.#patience - relayLag;
    if (this.#isWaking(now)) return -Infinity;
    if (ofPresent < Infinity) return ofPresent - this.tolerance;
    // A backlog skips the seconds in which the last present clock still moved time on.
    return Math.max(ofPast - this.tolerance, this.#isWaking(leftAt) ? -Infinity : leftAt - this.#patience);
  }

  /** After a silence, the first to speak may not be the slowest. */
  #isWaking(now: number): boolean {
    return now - this.#waking.entry.item.at < SETTLING;
  }

  get #patience(): number {
    return OUTAGE + this.tolerance;
  }
}
