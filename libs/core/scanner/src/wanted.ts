import { Bytes } from './bytes.js';
import type { Cells } from './cells.js';
import { areSame } from './words.js';

const NONE: readonly never[] = [];

/** This is a path whose values the scanner notes, with the paths that lead on from it. */
export class Wanted<Column extends Cells = Cells> {
  readonly members: Wanted<Column>[] = [];
  /** These are listed by the length of their names in bytes. Most names that nobody wants end there. */
  readonly #byLength: (readonly Wanted<Column>[])[] = [];
  readonly #written: Bytes;
  readonly #folded: Buffer;

  constructor(
    readonly name: string,
    readonly cells: Column,
  ) {
    this.#written = new Bytes(Buffer.from(name));
    this.#folded = Buffer.from(name.toLowerCase());
  }

  add(member: Wanted<Column>): void {
    const { length } = member.#written.buffer;
    this.members.push(member);
    while (this.#byLength.length <= length) this.#byLength.push(NONE);
    this.#byLength[length] = [...this.membersOfLength(length), member];
  }

  membersOfLength(length: number): readonly Wanted<Column>[] {
    return length < this.#byLength.length ? this.#byLength[length]! : NONE;
  }

  /** The name at `start` is as long as its own. */
  isAt({ view }: Bytes, start: number): boolean {
    return areSame(view, start, this.#written.view, 0, this.#written.buffer.length);
  }

  /** Does the same for an ASCII name in any letter case. */
  isInAnyCaseAt({ buffer }: Bytes, start: number): boolean {
    const folded = this.#folded;
    for (let at = 0; at < folded.length; at++) {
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
