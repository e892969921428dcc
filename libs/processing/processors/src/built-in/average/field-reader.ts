import { itemAt } from '#core/base';
import { viewOf, type LogRecord } from '#core/events';
import { Bytes, Cells, isNoReading, isNumberKind, JsonFault, Kind, Scanner } from '#core/scanner';

/** Past this size a sum could overflow. */
const LARGEST = 1e290;
/** Clearing costs about as much for many rows as for one. */
const ROWS_KEPT = 256;
const WORDS = ['missing', 'null', 'false', 'true'];

/** This is one name of a path. A scanner's own paths do not lead into arrays. */
interface Level {
  readonly scanner: Scanner;
  readonly member: Cells;
  readonly index: number;
}

/** Finds the number at one path in events' bodies, and builds nothing else of them. */
export class FieldReader {
  readonly #levels: readonly Level[];
  /** A member whose own name has the dots comes before the path. */
  readonly #literal: Cells;

  constructor(
    private readonly field: string,
    maxDepth: number,
  ) {
    // No event reaches a level beyond these.
    this.#levels = field.split('.', maxDepth + 1).map((name) => {
      const scanner = new Scanner({ maxDepth, ignoresCase: false, newColumn: () => new Cells() });
      return { scanner, member: scanner.column([name]), index: /^(0|[1-9]\d*)$/.test(name) ? Number(name) : Infinity };
    });
    this.#literal = itemAt(this.#levels, 0).scanner.column([field]);
  }

  /** Gives the number, or nothing for a word such as `nan`, or else what is wrong with the event. */
  read(record: LogRecord): number | string | undefined {
    const { bytes, bodyAt, headersAt } = viewOf(record);
    try {
      return this.#find(0, Bytes.of(bytes), bodyAt, headersAt);
    } catch (error) {
      if (error instanceof JsonFault) return error.message;
      throw error;
    }
  }

  /** Lets go of the events' bytes. */
  clear(): void {
    for (const { scanner } of this.#levels) scanner.clear();
  }

  #find(depth: number, source: Bytes, start: number, end: number): number | string | undefined {
    const { scanner, member, index } = this.#levels[depth]!;
    if (scanner.size >= ROWS_KEPT) scanner.clear();
    let row = scanner.size;
    let cells = member;
    scanner.addValue(source, start, end);
    if (depth === 0 && this.#literal.kinds[row]! > Kind.null) return this.#readingAt(this.#literal, row);
    if (scanner.whole.kinds[row] === Kind.array) {
      scanner.addEvents(source, start, end);
      cells = scanner.whole;
      row += 1 + index;
      if (row >= scanner.size) return this.#fault('missing');
    }
    if (depth === this.#levels.length - 1) return this.#readingAt(cells, row);
    if (cells.kinds[row]! >= Kind.record) return this.#find(depth + 1, source, cells.starts[row]!, cells.ends[row]!);
    return depth === 0 ? this.#readingAt(this.#literal, row) : this.#fault('missing');
  }

  #readingAt(cells: Cells, row: number): number | string | undefined {
    const kind = cells.kinds[row]!;
    if (isNumberKind(kind) || kind === Kind.longNumber) {
      const number = kind === Kind.longNumber ? Number(cells.textAt(row)) : cells.numbers[row]!;
      return Math.abs(number) < LARGEST ? number : this.#fault('out of range');
    }
    if (kind === Kind.null && Number.isNaN(cells.numbers[row])) return undefined;
    if (kind < Kind.text) return this.#fault(WORDS[kind]!);
    const text = cells.textAt(row);
    if (kind >= Kind.record) return this.#fault(text.slice(0, 80));
    return isNoReading(text) ? undefined : this.#fault(JSON.stringify(text).slice(0, 80));
  }

  #fault(found: string): string {
    return `Expected a number at "${this.field}", but it is ${found}.`;
  }
}
