import { Bytes } from './bytes.js';
import { textAt } from './short-texts.js';

/** The kinds from `text` on lie in bytes. Whoever extends `Cells` may add higher ones. */
export const Kind = {
  missing: 0,
  null: 1,
  false: 2,
  true: 3,
  /** It has no point and no exponent, and a double holds it exactly. */
  integer: 4,
  float: 5,
  /** Its bytes are UTF-8 with no escapes, within the quotes. */
  text: 6,
  escapedText: 7,
  /** It has too many digits for `integer`, or is out of a double's range. */
  longNumber: 8,
  record: 9,
  array: 10,
} as const;

export const isNumberKind = (kind: number): boolean => (kind | 1) === Kind.float;

/** These are the values of one field in many events, with no object for any. */
export class Cells {
  kinds = new Uint8Array(0);
  /**
   * For a record or an array it is 1 if the bytes are strict JSON on one line, which can be passed on as they are.
   * For NULL it is NaN if that was a word for no reading.
   */
  numbers = new Float64Array(0);
  starts = new Int32Array(0);
  ends = new Int32Array(0);
  sources: Bytes[] = [];

  makeRoom(rows: number): void {
    if (rows <= this.kinds.length) return;
    const length = Math.max(rows, 2 * this.kinds.length);
    this.kinds = copied(this.kinds, new Uint8Array(length));
    this.numbers = copied(this.numbers, new Float64Array(length));
    this.starts = copied(this.starts, new Int32Array(length));
    this.ends = copied(this.ends, new Int32Array(length));
    while (this.sources.length < length) this.sources.push(Bytes.NONE);
  }

  setNumber(row: number, kind: number, number: number): void {
    this.kinds[row] = kind;
    this.numbers[row] = number;
  }

  setBytes(row: number, kind: number, source: Bytes, start: number, end: number): void {
    this.sources[row] = source;
    this.setPlace(row, kind, start, end);
  }

  /** This is for a row that has its source already. */
  setPlace(row: number, kind: number, start: number, end: number): void {
    this.kinds[row] = kind;
    this.starts[row] = start;
    this.ends[row] = end;
  }

  /** Gives a text's value, or the JSON of a later kind. */
  textAt(row: number): string {
    const text = textAt(this.sources[row]!, this.starts[row]!, this.ends[row]!);
    return this.kinds[row] === Kind.escapedText ? (JSON.parse(`"${text}"`) as string) : text;
  }
}

function copied<Numbers extends Uint8Array | Int32Array | Float64Array>(from: Numbers, into: Numbers): Numbers {
  into.set(from);
  return into;
}
