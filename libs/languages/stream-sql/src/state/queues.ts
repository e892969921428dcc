import { Writer, type Reader } from '../rows/writer.js';
import type { Log } from './log.js';
import type { Pages } from './pages.js';

/** An entry begins with these numbers. */
const NEXT = 0;
const TIME = 1;
/** An owner has these. */
const FIRST = 0;
const LAST = 1;
const COUNT = 2;

/** This is a queue of timed entries for each item of a table, all in one log. */
export class Queues {
  /** What was written for an entry lies so far into it. */
  static readonly LINK_BYTES = 16;
  readonly #ends: Pages;
  readonly #entry = new Writer();

  constructor(readonly log: Log) {
    this.#ends = log.beside;
  }

  /** Write an entry to it, and then call `push`. */
  newEntry(time: number): Writer {
    return this.#entry.clear().number(0).number(time);
  }

  push(owner: number): number {
    const address = this.log.append(this.#entry);
    this.#link(owner, address);
    return address;
  }

  /** Takes out the first entry. It stays in the log until it is removed from there. */
  shift(owner: number): number {
    const first = this.first(owner);
    const next = this.next(owner, first);
    const { numbers } = this.#ends.memory;
    const at = this.#ends.toWrite(4 * owner);
    numbers[at + FIRST] = next;
    if (--numbers[at + COUNT]! === 0) numbers[at + LAST] = 0;
    return first;
  }

  /** Like `last` and `next`, it gives 0 if there is none. */
  first(owner: number): number {
    return this.#ends.get(4 * owner + FIRST);
  }

  last(owner: number): number {
    return this.#ends.get(4 * owner + LAST);
  }

  next(owner: number, address: number): number {
    return address === this.last(owner) ? 0 : this.log.get(address, NEXT);
  }

  count(owner: number): number {
    return this.#ends.get(4 * owner + COUNT);
  }

  /** Gives Infinity for no entry. */
  timeOf(address: number): number {
    return address === 0 ? Infinity : this.log.get(address, TIME);
  }

  /** Copies what was written for the entry to the end of `out`. */
  read(address: number, out: Writer): Reader {
    const from = this.log.read(address, out);
    from.skip(Queues.LINK_BYTES);
    return from;
  }

  #link(owner: number, address: number): void {
    const { numbers } = this.#ends.memory;
    const at = this.#ends.toWrite(4 * owner);
    const last = numbers[at + LAST]!;
    numbers[at + LAST] = address;
    numbers[at + COUNT]!++;
    if (last === 0) numbers[at + FIRST] = address;
    else this.log.set(last, NEXT, address);
  }
}
