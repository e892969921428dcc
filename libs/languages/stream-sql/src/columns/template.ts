import { must } from '#core/base';
import { unlessDataError } from '../values/data-error.js';
import type { JsonReader } from '../values/json-reader.js';
import { fieldOf, ShapedRecord } from '../values/record.js';
import { isArray, type SqlRecord, type Value } from '../values/value.js';
import { skipPlainText } from '../values/words.js';
import { KIND, type Cells } from './cells.js';
import { NO_MATCH, readScalar } from './scalars.js';

const LONGEST_EVENT = 8192;
/** Each takes a cell for every row of a block. */
const MOST_HOLES = 128;
const PAIR = 8;
/** In valid JSON, this matches a name with its colon, or a single value. */
const TOKEN = /"(?:[^"\\]|\\.)*"(?:\s*:)?|[-\d][-+.\deE]*|true|false|null/g;
const PLAIN_TEXT = /^"[^\\\x80-\xff]*"$/;

/** This is an event's JSON with holes for values. Other bytes that fit it are valid JSON with the same fields. */
export class Template {
  /** Gives nothing unless the bytes are one record. */
  static of(bytes: Buffer, reader: JsonReader): Template | undefined {
    // As doubles, eight bytes of zero would equal others.
    if (bytes.length > LONGEST_EVENT || bytes.includes('\0\0') || !recordIn(bytes, reader)) return undefined;
    const json = bytes.toString('latin1');
    const runs: string[] = [];
    const isText: boolean[] = [];
    let last = 0;
    const numbered = json.replace(TOKEN, (token, at: number) => {
      const quote = +token.startsWith('"');
      if (quote && !PLAIN_TEXT.test(token)) return token;
      runs.push(json.slice(last, at + quote));
      last = at + token.length - quote;
      return `${isText.push(quote === 1) - 1}`;
    });
    if (isText.length > MOST_HOLES) return undefined;
    const record = must(recordIn(Buffer.from(numbered, 'latin1'), reader), 'a record with other values is a record');
    return new Template([...runs, json.slice(last)], isText, record);
  }

  /** This is what lies around the holes, end to end. */
  readonly #written: Buffer;
  readonly #lengths: Int32Array;
  /** This holds the long runs, eight bytes at a time. A run's last may overlap the one before it. */
  readonly #pairs: Float64Array;
  readonly #isText: Uint8Array;

  private constructor(
    runs: readonly string[],
    isText: readonly boolean[],
    /** Each number in it is that of a hole. */
    private readonly numbered: SqlRecord,
  ) {
    this.#written = Buffer.from(runs.join(''), 'latin1');
    this.#lengths = Int32Array.from(runs, ({ length }) => length);
    this.#pairs = Float64Array.from(runs.flatMap((run) => pairsOf(Buffer.from(run, 'latin1'))));
    this.#isText = Uint8Array.from(isText, Number);
  }

  /** If the bytes fit, it adds a cell for each hole. */
  read(cells: Cells, start: number, end: number): boolean {
    const lengths = this.#lengths;
    const pairs = this.#pairs;
    const isText = this.#isText;
    cells.makeRoomFor(isText.length);
    const { bytes, view, kinds, starts, ends, count } = cells;
    for (let hole = 0, at = start, pair = 0, written = 0; ; hole++) {
      const length = lengths[hole]!;
      const stop = at + length;
      if (stop > end) return false;
      if (length < PAIR) {
        for (; at < stop; at++) if (bytes[at] !== this.#written[written++]) return false;
      } else {
        for (; at + PAIR < stop; at += PAIR) if (view.getFloat64(at, true) !== pairs[pair++]) return false;
        if (view.getFloat64(stop - PAIR, true) !== pairs[pair++]) return false;
        written += length;
      }
      if (hole === isText.length) {
        if (stop === end) cells.count += hole;
        return stop === end;
      }

      const cell = count + hole;
      kinds[cell] = KIND.text;
      at = isText[hole] === 1 ? skipPlainText(view, stop, bytes.length) : readScalar(cells, cell, stop);
      if (at === NO_MATCH) return false;
      starts[cell] = stop;
      ends[cell] = at;
    }
  }

  /** Gives the number of the field's hole, or else its value. */
  holeOf(names: readonly string[]): Value {
    return names.reduce<Value | undefined>(fieldOf, this.numbered) ?? null;
  }

  recordAt(cells: Cells, firstCell: number): SqlRecord {
    return filled(this.numbered, cells, firstCell) as SqlRecord;
  }
}

function filled(numbered: Value, cells: Cells, firstCell: number): Value {
  if (typeof numbered === 'number') return cells.valueAt(firstCell + numbered);
  if (isArray(numbered)) return numbered.map((item) => filled(item, cells, firstCell));
  if (!(numbered instanceof ShapedRecord)) return numbered;
  const { shape, slotValues } = numbered;
  const values = new Array<Value>(shape.slotCount);
  for (let slot = 0; slot < values.length; slot++) values[slot] = filled(slotValues[slot]!, cells, firstCell);
  return new ShapedRecord(shape, values);
}

function recordIn(bytes: Buffer, reader: JsonReader): SqlRecord | undefined {
  const [first, second] = unlessDataError(() => reader.readAll(bytes, 0, bytes.length)) ?? [];
  return second === undefined && first instanceof ShapedRecord ? first : undefined;
}

function pairsOf(run: Buffer): number[] {
  const count = run.length < PAIR ? 0 : Math.ceil(run.length / PAIR);
  return Array.from({ length: count }, (_, pair) => run.readDoubleLE(Math.min(pair * PAIR, run.length - PAIR)));
}
