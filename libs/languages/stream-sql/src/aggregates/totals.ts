import { OBJECT, type Column } from '../rows/column.js';
import { writeCell } from '../rows/stored-cells.js';
import type { Reader, Writer } from '../rows/writer.js';
import { decode, encode } from '../state/codec.js';
import type { Items } from '../state/items.js';
import type { Value } from '../values/value.js';
import { Partial, type Aggregate, type Folding } from './aggregate.js';

/** In an item, a partial is its count, kind, number and extra. Objects are listed in the item's value. */
const FIELDS = 4;
/** In a log, it is its kind with these bits, and then what the bits announce. */
const HAS = { count: 0x10, number: 0x20, extra: 0x40 };
const KIND_BITS = 0x0f;

/** This is a partial for each of some aggregates that folds. It is used again and again. */
export class Totals {
  static widthFor(aggregates: readonly Aggregate[]): number {
    return FIELDS * aggregates.filter(({ kind }) => kind === 'fold').length;
  }

  readonly folds: readonly Folding[];
  readonly partials: readonly Partial[];
  /** These are the places of the folds among all the aggregates. */
  readonly places: readonly number[];

  constructor(aggregates: readonly Aggregate[]) {
    this.folds = aggregates.filter((aggregate) => aggregate.kind === 'fold');
    this.partials = this.folds.map(() => new Partial());
    this.places = this.folds.map((fold) => aggregates.indexOf(fold));
  }

  clear(): this {
    for (const partial of this.partials) partial.count = partial.kind = 0;
    return this;
  }

  /** `inputs` has a column for each of all the aggregates. */
  setRow(inputs: readonly Column[], row: number): this {
    for (let at = 0; at < this.places.length; at++) this.partials[at]!.setRow(inputs[this.places[at]!]!, row);
    return this;
  }

  add(later: Totals): this {
    for (let at = 0; at < this.folds.length; at++) {
      const own = this.partials[at]!;
      const other = later.partials[at]!;
      if (other.count === 0) continue;
      if (own.count === 0) own.takeCell(other);
      else this.folds[at]!.merge(own, other);
      own.count += other.count;
    }
    return this;
  }

  /** `field` is a multiple of four. */
  load(items: Items, id: number, field: number): this {
    const { numbers } = items;
    for (let at = 0; at < this.folds.length; at++) {
      const partial = this.partials[at]!;
      const place = items.toRead(id, field + at * FIELDS);
      partial.count = numbers[place]!;
      partial.kind = numbers[place + 1]! | 0;
      partial.number = numbers[place + 2]!;
      partial.extra = numbers[place + 3]!;
      if (partial.kind === OBJECT) partial.object = (items.objectOf(id) as Value[])[at]!;
    }
    return this;
  }

  store(items: Items, id: number, field: number): void {
    const { numbers } = items;
    let hasObject = false;
    for (let at = 0; at < this.folds.length; at++) {
      const { count, kind, number, extra } = this.partials[at]!;
      const place = items.toWrite(id, field + at * FIELDS);
      numbers[place] = count;
      numbers[place + 1] = kind;
      numbers[place + 2] = number;
      numbers[place + 3] = extra;
      hasObject ||= kind === OBJECT;
    }
    if (hasObject)
      items.setObject(
        id,
        this.partials.map(({ kind, object }) => (kind === OBJECT ? object : null)),
      );
  }

  write(out: Writer): void {
    for (const { count, kind, number, extra, object } of this.partials) {
      out.byte(kind | (count === 1 ? 0 : HAS.count) | (number === 0 ? 0 : HAS.number) | (extra === 0 ? 0 : HAS.extra));
      if (count !== 1) out.number(count);
      if (number !== 0) out.number(number);
      if (extra !== 0) out.number(extra);
      if (kind === OBJECT) out.sizedText(encode(object));
    }
  }

  read(from: Reader): this {
    for (const partial of this.partials) {
      const tag = from.byte();
      partial.kind = tag & KIND_BITS;
      partial.count = tag & HAS.count ? from.number() : 1;
      partial.number = tag & HAS.number ? from.number() : 0;
      partial.extra = tag & HAS.extra ? from.number() : 0;
      if (partial.kind === OBJECT) partial.object = decode(from.sizedText()) as Value;
    }
    return this;
  }
}

/** Writes what the aggregates that do not fold keep of a row: its time, and a cell for each. */
export function writeUnfolded(
  aggregates: readonly Aggregate[],
  inputs: readonly Column[],
  row: number,
  time: number,
  out: Writer,
): void {
  if (aggregates.every(({ kind }) => kind === 'fold')) return;
  out.number(time);
  for (let at = 0; at < aggregates.length; at++) if (aggregates[at]!.kind !== 'fold') writeCell(inputs[at]!, row, out);
}
