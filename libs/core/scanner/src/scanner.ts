import { Bytes } from './bytes.js';
import { Cells, Kind } from './cells.js';
import { currentJson } from './current.js';
import { JsonFault, JsonSyntax } from './json-syntax.js';
import { afterMark, beforePadding } from './padding.js';
import { afterPlainText } from './plain-text.js';
import { endOfName, Wanted } from './wanted.js';

const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const SPACE = 0x20;
const NEWLINE = 0x0a;
const OPEN_BRACE = 0x7b;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;

const json = currentJson();

const tooDeep = (depth: number) => new JsonFault(`The event is nested deeper than the limit of ${depth} levels.`);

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
  /** All cells of a row lie in the same bytes, so the columns share this. */
  readonly #sources: Bytes[] = [];
  /** By depth, these are the brackets that end what the loop is in. */
  readonly #closers = [0];
  #room = 0;

  constructor(private readonly options: ScannerOptions<Column>) {
    super();
    this.#root = this.#newPath('', undefined);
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
      wanted = parent.members.find((member) => member.name === name) ?? this.#newPath(name, parent);
      if (!parent.members.includes(wanted)) parent.add(wanted);
    }
    if (this.#columns.length > known) this.#readAgain();
    return wanted.cells;
  }

  /** Drops the rows from this one on, and lets go of their bytes. */
  clear(from = 0): void {
    for (const { kinds } of this.#columns) kinds.fill(Kind.missing, from, this.size);
    this.#sources.fill(Bytes.NONE, from, this.size);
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
    const row = this.addNothing();
    this.#sources[row] = this.source;
    return this.#value(at, depth, this.#root, row);
  }

  #addMessage(source: Bytes, start: number, paddedEnd: number, isSplit: boolean): boolean {
    const { size } = this;
    this.open(source, start, beforePadding(source.buffer, start, paddedEnd));
    const { buffer } = json;
    try {
      for (let at = this.spaces(afterMark(buffer, this.start)), isSeveral = false; ; isSeveral = true) {
        const isArray = isSplit && buffer[at] === OPEN_BRACKET;
        const valueEnd = isArray ? this.#events(at) : this.event(at, 0);
        if (valueEnd === this.end) return isSeveral || isArray;
        at = this.spaces(valueEnd);
        if (!isSplit || !buffer.subarray(valueEnd, at).includes(NEWLINE)) throw this.unexpected(at);
      }
    } catch (error) {
      this.clear(size);
      throw error;
    }
  }

  #newPath(name: string, parent: Wanted<Column> | undefined): Wanted<Column> {
    const cells = this.options.newColumn();
    cells.sources = this.#sources;
    cells.makeRoom(this.#room);
    this.#columns.push(cells);
    return new Wanted(name, cells, parent);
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

  /** This is one loop, with a stack of its own, since a call for each member would double its time. */
  #value(start: number, outerDepth: number, root: Wanted | undefined, row: number): number {
    const { buffer, view } = json;
    const { maxDepth } = this.options;
    const closers = this.#closers;
    let at = start | 0;
    let depth = outerDepth | 0;
    let wanted = root;
    // This is the innermost record or array that is wanted, and the depth of its members.
    let parent: Wanted = this.#root;
    let parentDepth = -1;
    let closer = 0;
    for (;;) {
      let code = buffer[at]!;
      let isEmpty = true;
      if (code === QUOTE) {
        const textEnd = afterPlainText(at + 1);
        if (buffer[textEnd] === QUOTE) {
          if (wanted !== undefined) wanted.cells.setPlace(row, Kind.text, this.shift + at + 1, this.shift + textEnd);
          at = textEnd + 1;
        } else at = this.text(at, textEnd, wanted?.cells, row) | 0;
      } else if ((code | 0x20) === OPEN_BRACE) {
        if (depth >= maxDepth) throw tooDeep(depth);
        closers[depth++] = closer;
        closer = code + 2;
        if (wanted !== undefined) {
          this.#begin(wanted.cells, row, code, at);
          parent = wanted;
          parentDepth = depth;
        }
        if (buffer[++at]! <= SPACE) at = this.spaces(at) | 0;
        isEmpty = buffer[at] === closer;
      } else at = this.number(at, wanted?.cells, row) | 0;

      // What has no more to it is followed by a comma, or by the ends of what it lies in.
      while (isEmpty) {
        if (depth === outerDepth) return at;
        if ((code = buffer[at]!) <= SPACE) code = buffer[(at = this.spaces(at) | 0)]!;
        if (code !== COMMA && code !== closer) throw this.unexpected(at);
        at++;
        if (code === COMMA) break;
        if (depth === parentDepth) {
          this.#finish(parent.cells, row, at);
          parent = parent.parent ?? parent;
          parentDepth--;
        }
        closer = closers[--depth]! | 0;
      }

      if ((code = buffer[at]!) <= SPACE) code = buffer[(at = this.spaces(at) | 0)]!;
      wanted = undefined;
      if (closer === CLOSE_BRACKET) continue;
      if (code !== QUOTE) throw this.unexpected(at);
      const nameStart = at + 1;
      const nameEnd = afterPlainText(nameStart);
      const isPlain = buffer[nameEnd] === QUOTE;
      at = isPlain ? nameEnd + 1 : this.text(at, nameEnd, this.#oddName, 0) | 0;
      if (buffer[at] !== COLON && buffer[(at = this.spaces(at) | 0)] !== COLON) throw this.unexpected(at);
      if (buffer[++at]! <= SPACE) at = this.spaces(at) | 0;
      if (depth !== parentDepth) continue;
      if (!isPlain) {
        wanted = this.#oddMember(parent, at, depth, row);
        continue;
      }
      const nameLength = nameEnd - nameStart;
      const lastWord = endOfName(view, nameStart, nameLength);
      wanted = parent.candidate(lastWord, nameLength);
      if (wanted !== undefined && !wanted.isOnlyFit(view, nameStart, nameLength, lastWord, row))
        wanted = this.#member(wanted, nameStart, nameLength, at, depth, row);
    }
  }

  /** Until it is finished, its cell has the count of blemishes before it. */
  #begin(cells: Cells, row: number, opener: number, at: number): void {
    cells.setPlace(row, opener === OPEN_BRACE ? Kind.record : Kind.array, this.shift + at, 0);
    cells.numbers[row] = this.blemishes;
  }

  #finish(cells: Cells, row: number, end: number): void {
    cells.ends[row] = this.shift + end;
    cells.numbers[row] = cells.numbers[row] === this.blemishes ? 1 : 0;
  }

  /** Gives a path that the name fits. If it fits several, the value is read here for the others. */
  #member(
    first: Wanted,
    nameStart: number,
    length: number,
    at: number,
    depth: number,
    row: number,
  ): Wanted | undefined {
    const { buffer, view } = json;
    const lastWord = endOfName(view, nameStart, length);
    let found: Wanted | undefined;
    for (let member: Wanted | undefined = first; member; member = member.next) {
      const fitsInCase = this.#takesAnyCase(member, row) && member.isInAnyCaseAt(buffer, nameStart, length);
      if (fitsInCase || member.isAt(view, nameStart, length, lastWord))
        found = this.#take(member, found, at, depth, row);
    }
    return found;
  }

  /** Does the same for a name with escapes or letters beyond ASCII. */
  #oddMember(parent: Wanted, at: number, depth: number, row: number): Wanted | undefined {
    const name = this.#oddName.textAt(0);
    let found: Wanted | undefined;
    for (const member of parent.members) {
      const fitsInCase = this.#takesAnyCase(member, row) && member.name.toLowerCase() === name.toLowerCase();
      if (fitsInCase || member.name === name) found = this.#take(member, found, at, depth, row);
    }
    return found;
  }

  #takesAnyCase(member: Wanted, row: number): boolean {
    return this.options.ignoresCase && member.cells.kinds[row] === Kind.missing;
  }

  #take(member: Wanted, earlier: Wanted | undefined, at: number, depth: number, row: number): Wanted {
    if (earlier) this.#value(at, depth, earlier, row);
    member.forget(row);
    return member;
  }

  #events(start: number): number {
    const { buffer } = json;
    if (this.options.maxDepth < 1) throw tooDeep(0);
    let at = this.spaces(start + 1);
    if (buffer[at] === CLOSE_BRACKET) return at + 1;
    for (; ; at = this.spaces(at + 1)) {
      at = this.spaces(this.event(at, 1));
      if (buffer[at] === CLOSE_BRACKET) return at + 1;
      if (buffer[at] !== COMMA) throw this.unexpected(at);
    }
  }
}
