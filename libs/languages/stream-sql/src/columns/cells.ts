import { must } from '#core/base';
import { textAt } from '../values/short-texts.js';
import { float, type Value } from '../values/value.js';
import { viewOf } from '../values/words.js';

/** `text` is ASCII with no escapes. `other` is any value that no cell holds, such as a record. */
export const KIND = { null: 0, other: 1, text: 2, whole: 3, float: 4, true: 5, false: 6 } as const;

/** The first two stand for a field that is missing, and for one that has no cell of its own. */
export const NULL_CELL = 0;
export const OTHER_CELL = 1;
export const FIRST_CELL = 2;

/** These are the single values of many events, where they lie in their JSON. */
export class Cells {
  count = FIRST_CELL;
  bytes: Buffer = Buffer.alloc(0);
  view = viewOf(this.bytes);
  kinds = Uint8Array.of(KIND.null, KIND.other);
  /** A text starts and ends within its quotes. */
  starts = new Int32Array(FIRST_CELL);
  ends = new Int32Array(FIRST_CELL);
  /** It is NaN for a long one, which is read only if it is asked for. */
  numbers = new Float64Array(FIRST_CELL);

  reset(bytes: Buffer): void {
    this.count = FIRST_CELL;
    this.bytes = bytes;
    this.view = viewOf(bytes);
  }

  makeRoomFor(more: number): void {
    if (this.count + more <= this.kinds.length) return;
    const length = 2 * (this.count + more);
    this.kinds = copied(this.kinds, new Uint8Array(length));
    this.starts = copied(this.starts, new Int32Array(length));
    this.ends = copied(this.ends, new Int32Array(length));
    this.numbers = copied(this.numbers, new Float64Array(length));
  }

  numberAt(cell: number): number {
    const number = this.numbers[cell]!;
    return Number.isNaN(number)
      ? Number(this.bytes.toString('latin1', this.starts[cell], this.ends[cell])) + 0
      : number;
  }

  /** The cell may be of any kind but `other`. */
  valueAt(cell: number): Value {
    const kind = this.kinds[cell];
    if (kind === KIND.text) return must(textAt(this.bytes, this.starts[cell]!, this.ends[cell]!), 'a cell holds ASCII');
    if (kind === KIND.float) return float(this.numberAt(cell));
    if (kind === KIND.whole) return this.numbers[cell]!;
    return kind === KIND.null ? null : kind === KIND.true;
  }
}

export const isNumber = (kind: number): boolean => kind === KIND.whole || kind === KIND.float;

export function copied<Numbers extends Uint8Array | Int32Array | Float64Array>(from: Numbers, into: Numbers): Numbers {
  into.set(from);
  return into;
}
