import FlatQueue from 'flatqueue';
import type { Checkpoint, StoredState } from '../checkpoint-store.js';

/** A timer is a value of its task's state. Its key begins with the prefix, and its first byte is the format. */
export const TIMER_PREFIX = '\0timer/';
export const TIMER_FORMAT = 3;
/** Replaced timers stay in the heap until they outnumber the others by this many. */
const MOST_STALE = 1000;

/** This is the event that set a timer, itself or through other timers. */
export interface TimerOrigin {
  /** It is negative if there was no event. */
  readonly offset: number;
  readonly isBackfill: boolean;
}

export interface StoredTimer extends TimerOrigin {
  readonly key: string;
  readonly dueMs: number;
}

/** These are one task's timers, earliest first. Changes last once they are saved. */
export class TimerQueue {
  readonly #byKey = new Map<string, StoredTimer>();
  readonly #heap = new FlatQueue<StoredTimer>();
  /** Has what each changed key held when it was last saved. */
  readonly #before = new Map<string, StoredTimer | undefined>();

  constructor(stored: StoredState) {
    for (const [storedKey, bytes] of stored) {
      if (bytes[0] !== TIMER_FORMAT) continue;
      const key = storedKey.slice(TIMER_PREFIX.length);
      this.#put(key, { key, ...(JSON.parse(bytes.toString('utf8', 1)) as Omit<StoredTimer, 'key'>) });
    }
  }

  /** It is `Infinity` if there is no timer. */
  get nextMs(): number {
    for (let first; (first = this.#heap.peek()); this.#heap.pop())
      if (this.#byKey.get(first.key) === first) return first.dueMs;
    return Infinity;
  }

  get(key: string): StoredTimer | undefined {
    return this.#byKey.get(key);
  }

  set(key: string, dueMs: number, { offset, isBackfill }: TimerOrigin): void {
    this.#change(key, { key, dueMs, offset, isBackfill });
  }

  cancel(key: string): void {
    if (this.#byKey.has(key)) this.#change(key, undefined);
  }

  /** Removes the earliest, if it is due by then. */
  take(untilMs: number): StoredTimer | undefined {
    const timer = this.nextMs <= untilMs ? this.#heap.pop() : undefined;
    if (timer) this.cancel(timer.key);
    return timer;
  }

  save(): Checkpoint['state'] {
    const changed = [...this.#before].filter(([key, before]) => before !== this.#byKey.get(key));
    this.#before.clear();
    return changed.map(([key]) => [TIMER_PREFIX + key, encode(this.#byKey.get(key))]);
  }

  /** Takes back what is not saved. */
  undo(): void {
    for (const [key, before] of this.#before) this.#put(key, before);
    this.#before.clear();
  }

  #change(key: string, timer: StoredTimer | undefined): void {
    if (!this.#before.has(key)) this.#before.set(key, this.#byKey.get(key));
    this.#put(key, timer);
  }

  #put(key: string, timer: StoredTimer | undefined): void {
    if (!timer) return void this.#byKey.delete(key);
    this.#byKey.set(key, timer);
    this.#heap.push(timer, timer.dueMs);
    if (this.#heap.length <= 2 * this.#byKey.size + MOST_STALE) return;
    this.#heap.clear();
    for (const each of this.#byKey.values()) this.#heap.push(each, each.dueMs);
  }
}

function encode(timer: StoredTimer | undefined): Buffer | null {
  if (!timer) return null;
  const { dueMs, offset, isBackfill } = timer;
  return Buffer.from(String.fromCharCode(TIMER_FORMAT) + JSON.stringify({ dueMs, offset, isBackfill }));
}
