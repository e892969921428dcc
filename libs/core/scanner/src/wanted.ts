import { Bytes } from './bytes.js';
import type { Cells } from './cells.js';
import { WORD } from './words.js';

const SLOTS = 128;

/** It is the same for a name in any letter case. */
const slotOf = (lastWord: number, length: number) => Math.imul((lastWord | 0x2020_2020) + length, 0x9e37_79b1) >>> 25;

/** Gives a name's last word, which may overlap the one before. At least a word's bytes must follow the name. */
export const endOfName = (view: DataView, start: number, length: number): number =>
  length >= 4 ? view.getInt32(start + length - 4, true) : view.getInt32(start, true) & ((1 << (length << 3)) - 1);

/** This is a path whose values the scanner notes, with the paths that lead on from it. */
export class Wanted<Column extends Cells = Cells> {
  readonly members: Wanted<Column>[] = [];
  /** This is the next of its parent's members that has the same slot. */
  next: Wanted<Column> | undefined;
  /** Most names that nobody wants end at an empty slot. */
  readonly #slots = Array.from({ length: SLOTS }, (): Wanted<Column> | undefined => undefined);
  /** These are the words of its name before the last, which may overlap them. */
  readonly #words: number[] = [];
  readonly #folded: Buffer;
  readonly #length: number;
  readonly #lastWord: number;

  constructor(
    readonly name: string,
    readonly cells: Column,
    readonly parent: Wanted<Column> | undefined,
  ) {
    const { view } = new Bytes(Buffer.from(name + ' '.repeat(WORD)));
    this.#length = view.byteLength - WORD;
    for (let at = 0; at + WORD < this.#length; at += WORD) this.#words.push(view.getInt32(at, true));
    this.#folded = Buffer.from(name.toLowerCase());
    this.#lastWord = endOfName(view, 0, this.#length);
  }

  add(member: Wanted<Column>): void {
    const slot = slotOf(member.#lastWord, member.#length);
    this.members.push(member);
    member.next = this.#slots[slot];
    this.#slots[slot] = member;
  }

  /** Gives the first member that a name may be. */
  candidate(lastWord: number, length: number): Wanted<Column> | undefined {
    return this.#slots[slotOf(lastWord, length)];
  }

  /** Tells whether it is the only member that the name could be, and the row has no value for it yet. */
  isOnlyFit(view: DataView, start: number, length: number, lastWord: number, row: number): boolean {
    return this.next === undefined && this.cells.kinds[row] === 0 && this.isAt(view, start, length, lastWord);
  }

  isAt(view: DataView, start: number, length: number, lastWord: number): boolean {
    if (length !== this.#length || lastWord !== this.#lastWord) return false;
    const words = this.#words;
    for (let at = 0; at < words.length; at++) if (view.getInt32(start + 4 * at, true) !== words[at]) return false;
    return true;
  }

  /** Does the same for an ASCII name in any letter case. */
  isInAnyCaseAt(buffer: Buffer, start: number, length: number): boolean {
    const folded = this.#folded;
    if (length !== folded.length) return false;
    for (let at = 0; at < length; at++) {
      const code = buffer[start + at]!;
      if ((code >= 0x41 && code <= 0x5a ? code | 0x20 : code) !== folded[at]) return false;
    }
    return true;
  }

  forget(row: number): void {
    this.cells.kinds[row] = 0;
    for (const member of this.members) member.forget(row);
  }
}
