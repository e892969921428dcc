import { Bytes } from './bytes.js';
import { Cells, Kind } from './cells.js';
import { JsonFault, JsonSyntax } from './json-syntax.js';
import { afterMark, beforePadding } from './padding.js';
import { Wanted } from './wanted.js';
import { lastWordOf, skipPlainText } from './words.js';

const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const SPACE = 0x20;
const NEWLINE = 0x0a;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;

export interface ScannerOptions<Column> {
  readonly maxDepth: number;
  /** A name in its own letter case still comes first. */
  readonly ignoresCase: boolean;
  readonly newColumn: () => Column;
}

/**
 * Checks JSON, and fills a column for each path that was asked for, with a row for each value that it is given.
 * It takes what `JSON.parse` takes, and words such as `nan` for NULL. A column's cells point into the bytes given.
 */
export class Scanner<Column extends Cells = Cells> extends JsonSyntax {
  /** This is the number of rows. */
  size = 0;
  readonly #root: Wanted<Column>;
  readonly #columns: Column[] = [];
  readonly #oddName = new Cells();
  #room = 0;

  constructor(private readonly options: ScannerOptions<Column>) {
    super();
    this.#root = this.#newPath('');
    this.#oddName.makeRoom(1);
  }

  /** This has the values themselves. */
  get whole(): Column {
    return this.#root.cells;
  }

  /** A path that is new has the rows so far read again, and is filled in the same pass as the others from then on. */
  column(path: readonly string[]): Column {
    const known = this.#columns.length;
    let wanted = this.#root;
    for (const name of path) {
      const parent = wanted;
      wanted = parent.members.find((member) => member.name === name) ?? this.#newPath(name);
      if (!parent.members.includes(wanted)) parent.add(wanted);
    }
    if (this.#columns.length > known) this.#readAgain();
    return wanted.cells;
  }

  /** Drops the rows from this one on, and lets go of their bytes. */
  clear(from = 0): void {
    for (const { kinds, sources } of this.#columns) {
      kinds.fill(Kind.missing, from, this.size);
      sources.fill(Bytes.NONE, from, this.size);
    }
    this.size = from;
  }

  /** Adds a row in which every path is missing. */
  addNothing(): number {
    if (this.size === this.#room) {
      this.#room = 2 * this.#room + 8;
      for (const column of this.#columns) column.makeRoom(this.#room);
    }
    return this.size++;
  }

  /** Adds a row for a message that is one value. Like `addEvents`, it adds nothing if it throws a `JsonFault`. */
  addValue(source: Bytes, start: number, end: number): void {
    this.#addMessage(source, start, end, false);
  }

  /** Adds a row for each event of a message: a value, an array of them, or several on lines. False for a lone value. */
  addEvents(source: Bytes, start: number, end: number): boolean {
    return this.#addMessage(source, start, end, true);
  }

  /** Adds the row of one event, and gives the place after it. */
  protected event(at: number, depth: number): number {
    return this.#value(at, depth, this.#root, this.addNothing());
  }

  #addMessage(source: Bytes, start: number, paddedEnd: number, isSplit: boolean): boolean {
    const { buffer } = source;
    const { size } = this;
    const end = beforePadding(buffer, start, paddedEnd);
    this.open(source, start, end);
    try {
      for (let at = this.spaces(afterMark(buffer, start)), isSeveral = false; ; isSeveral = true) {
        const isArray = isSplit && buffer[at] === OPEN_BRACKET;
        const valueEnd = isArray ? this.#array(at, 1, true) : this.event(at, 0);
        if (valueEnd === end) return isSeveral || isArray;
        at = this.spaces(valueEnd);
        if (!isSplit || !buffer.subarray(valueEnd, at).includes(NEWLINE)) throw this.unexpected(at);
      }
    } catch (error) {
      this.clear(size);
      throw error;
    }
  }

  #newPath(name: string): Wanted<Column> {
    const cells = this.options.newColumn();
    cells.makeRoom(this.#room);
    this.#columns.push(cells);
    return new Wanted(name, cells);
  }

  #readAgain(): void {
    const { kinds, sources, starts, ends } = this.whole;
    for (let row = 0; row < this.size; row++) {
      if (kinds[row] !== Kind.record) continue;
      this.open(sources[row]!, starts[row]!, ends[row]!);
      this.#root.forget(row);
      this.#value(this.start, 0, this.#root, row);
    }
  }

  #value(at: number, depth: number, wanted: Wanted | undefined, row: number): number {
    const { source, blemishes } = this;
    const code = source.buffer[at];
    if (code !== OPEN_BRACE && code !== OPEN_BRACKET) return this.single(at, wanted?.cells, row);
    if (depth >= this.options.maxDepth)
      throw new JsonFault(`The event is nested deeper than the limit of ${depth} levels.`);
    const end =
      code === OPEN_BRACE
        ? this.#record(at, depth + 1, wanted?.members.length ? wanted : undefined, row)
        : this.#array(at, depth + 1, false);
    if (wanted) {
      wanted.cells.setBytes(row, code === OPEN_BRACE ? Kind.record : Kind.array, source, at, end);
      wanted.cells.numbers[row] = blemishes === this.blemishes ? 1 : 0;
    }
    return end;
  }

  #record(start: number, depth: number, wanted: Wanted | undefined, row: number): number {
    const { end } = this;
    const { buffer, view } = this.source;
    for (let at = start + 1, isFirst = true; ; at++, isFirst = false) {
      if (buffer[at] !== QUOTE) at = this.spaces(at);
      if (at >= end) throw this.unexpected(at);
      if (buffer[at] !== QUOTE) {
        if (isFirst && buffer[at] === CLOSE_BRACE) return at + 1;
        throw this.unexpected(at);
      }
      const nameStart = at + 1;
      const nameEnd = skipPlainText(view, nameStart, end);
      const isPlain = buffer[nameEnd] === QUOTE;
      at = isPlain ? nameEnd + 1 : this.single(at, this.#oddName, 0);
      if (buffer[at] !== COLON && buffer[(at = this.spaces(at))] !== COLON) throw this.unexpected(at);
      if (buffer[++at]! <= SPACE) at = this.spaces(at);
      if (at >= end) throw this.unexpected(at);

      let valueEnd = 0;
      if (wanted && isPlain) {
        const length = nameEnd - nameStart;
        const lastWord = lastWordOf(view, nameStart, length);
        for (let member = wanted.candidate(lastWord, length); member; member = member.next) {
          const isMissing = member.cells.kinds[row] === 0;
          if (member.isAt(view, nameStart, length, lastWord)) {
            if (!isMissing) member.forget(row);
          } else if (!isMissing || !this.options.ignoresCase || !member.isInAnyCaseAt(buffer, nameStart, length))
            continue;
          valueEnd = this.#value(at, depth, member, row);
        }
      } else if (wanted) valueEnd = this.#oddMember(at, depth, wanted, row);
      at = valueEnd || this.#value(at, depth, undefined, row);

      if (buffer[at] === COMMA) continue;
      if (buffer[at]! <= SPACE) at = this.spaces(at);
      if (at < end && buffer[at] === CLOSE_BRACE) return at + 1;
      if (buffer[at] !== COMMA) throw this.unexpected(at);
    }
  }

  /** Reads the value of a name with escapes or letters beyond ASCII, for each path that it fits. Gives 0 if none does. */
  #oddMember(at: number, depth: number, parent: Wanted, row: number): number {
    const name = this.#oddName.textAt(0);
    let end = 0;
    for (const member of parent.members) {
      const mayDifferInCase = this.options.ignoresCase && member.cells.kinds[row] === Kind.missing;
      if (member.name !== name && !(mayDifferInCase && member.name.toLowerCase() === name.toLowerCase())) continue;
      member.forget(row);
      end = this.#value(at, depth, member, row);
    }
    return end;
  }

  #array(start: number, depth: number, isOfEvents: boolean): number {
    const { end } = this;
    const { buffer } = this.source;
    let at = this.spaces(start + 1);
    if (at < end && buffer[at] === CLOSE_BRACKET) return at + 1;
    for (;;) {
      if (at >= end) throw this.unexpected(at);
      at = isOfEvents ? this.event(at, depth) : this.#value(at, depth, undefined, 0);
      if (buffer[at]! <= SPACE) at = this.spaces(at);
      if (at < end && buffer[at] === CLOSE_BRACKET) return at + 1;
      if (buffer[at] !== COMMA) throw this.unexpected(at);
      if (buffer[++at]! <= SPACE) at = this.spaces(at);
    }
  }
}
