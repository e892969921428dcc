import { Bytes } from './bytes.js';
import { copyBytes } from './words.js';

/** The system gives it memory only as it is used. */
const USUAL = new Bytes(Buffer.allocUnsafeSlow(4 * 1024 * 1024));
/** Words are read up to so far beyond the end. */
const MARGIN = 8;
/** One copy then serves many messages, and fits the processor's nearest cache. */
const AHEAD = 8 * 1024;
/** Less is quicker to copy by itself. */
const SHORT = 64;

/**
 * This is a copy of the JSON that is being read, with a zero after it, so no loop need look out for the end. V8 also
 * reads a buffer in half the steps if that is always the same one, since it then knows the address and the length.
 */
class CurrentJson {
  buffer = USUAL.buffer;
  view = USUAL.view;
  /** It holds these bytes of this source. */
  #source = Bytes.NONE;
  #start = 0;
  #end = 0;
  #zeroAt = 0;
  #hiddenByZero = 0;

  /** Gives what must be added to a place in the copy to find it in the source. */
  load(source: Bytes, start: number, end: number): number {
    this.buffer[this.#zeroAt] = this.#hiddenByZero;
    const goesOn = source === this.#source && source.isFixed && start >= this.#start;
    if (!goesOn || end > this.#end) {
      const ahead = goesOn && end - start > SHORT ? AHEAD : 0;
      this.#copy(source, start, Math.min(end + ahead, source.buffer.length));
    }
    this.#zeroAt = end - this.#start;
    this.#hiddenByZero = this.buffer[this.#zeroAt]!;
    this.buffer[this.#zeroAt] = 0;
    return this.#start;
  }

  #copy(source: Bytes, start: number, end: number): void {
    const needed = end - start + MARGIN;
    const room = needed > USUAL.buffer.length ? new Bytes(Buffer.allocUnsafeSlow(needed)) : USUAL;
    if (room.buffer !== this.buffer) ({ buffer: this.buffer, view: this.view } = room);
    copyBytes(source.view, start, this.view, 0, end - start);
    this.#source = source;
    this.#start = start;
    this.#end = end;
  }
}

const current = new CurrentJson();

/** V8 takes only a file's own names for constants, so each file that reads it binds it to one. */
export const currentJson = (): CurrentJson => current;
