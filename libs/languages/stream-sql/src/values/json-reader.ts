import { Bytes, Cells, JsonFault, JsonSyntax, Kind, Scanner } from '#core/scanner';
import { DataError } from './data-error.js';
import { float, integer, type Value } from './value.js';

const COMMA = 0x2c;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;

/** Unlike `JSON.parse`, it keeps `2.0` a float and every digit of a bigint. A record that it gives is new. */
export function valueOfJson(cells: Cells, row: number): Value {
  switch (cells.kinds[row]) {
    case Kind.text:
    case Kind.escapedText:
      return cells.textAt(row);
    case Kind.integer:
      return cells.numbers[row]!;
    case Kind.float:
      return float(cells.numbers[row]!);
    case Kind.true:
    case Kind.false:
      return cells.kinds[row] === Kind.true;
    case Kind.record:
    case Kind.array:
      return builder.build(cells.sources[row]!, cells.starts[row]!, cells.ends[row]!);
    case Kind.longNumber: {
      const written = cells.textAt(row);
      // More digits than a bigint has are refused all the same, and unread.
      return /[.e]/i.test(written) ? float(Number(written)) : integer(BigInt(written.slice(0, 21)));
    }
    default:
      return null;
  }
}

/** Builds the records and arrays in JSON that a scanner has checked. */
class Builder extends JsonSyntax {
  readonly #single = new Cells();
  #at = 0;

  build(source: Bytes, start: number, end: number): Value {
    this.#single.makeRoom(1);
    this.open(source, start, end);
    this.#at = this.start;
    return this.#value();
  }

  #value(): Value {
    const code = this.#peek();
    if (code === OPEN_BRACE) return this.#record();
    if (code === OPEN_BRACKET) return this.#array();
    this.#at = this.single(this.#at, this.#single, 0);
    return valueOfJson(this.#single, 0);
  }

  #record(): Value {
    const record = new Map<string, Value>();
    while (this.#hasMoreBefore(CLOSE_BRACE)) {
      const name = this.#value() as string;
      this.#at = this.spaces(this.#at) + 1;
      record.set(name, this.#value());
    }
    return record;
  }

  #array(): Value {
    const items: Value[] = [];
    while (this.#hasMoreBefore(CLOSE_BRACKET)) items.push(this.#value());
    return items;
  }

  /** Steps over the opening bracket, a comma or the closing bracket. */
  #hasMoreBefore(closer: number): boolean {
    const code = this.#peek();
    this.#at++;
    if (code === COMMA || code === closer) return code === COMMA;
    if (this.#peek() !== closer) return true;
    this.#at++;
    return false;
  }

  #peek(): number {
    return this.codeAt((this.#at = this.spaces(this.#at)));
  }
}

const builder = new Builder();

/** Reads whole values, for the few places that need all of one. */
export class JsonReader {
  readonly #scanner: Scanner;

  constructor(maxDepth: number) {
    this.#scanner = new Scanner({ maxDepth, ignoresCase: false, newColumn: () => new Cells() });
  }

  read(text: string): Value {
    return this.#read(Buffer.from(text), 'addValue')[0] ?? null;
  }

  /** A message is one value, an array of them, or several on lines of their own. */
  readEvents(message: Buffer): Value[] {
    return this.#read(message, 'addEvents');
  }

  #read(buffer: Buffer, way: 'addValue' | 'addEvents'): Value[] {
    const scanner = this.#scanner;
    try {
      scanner[way](new Bytes(buffer), 0, buffer.length);
      return Array.from({ length: scanner.size }, (_, row) => valueOfJson(scanner.whole, row));
    } catch (error) {
      throw error instanceof JsonFault ? new DataError(error.message) : error;
    } finally {
      scanner.clear();
    }
  }
}
