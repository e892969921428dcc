import { JsonFault, Kind, type Bytes, type Scanner } from '#core/scanner';
import { expected } from '../values/convert.js';
import { DataError } from '../values/data-error.js';
import type { Value } from '../values/value.js';
import { WHOLE_EVENT, type Column } from './column.js';
import { MISSING, where } from './evaluate.js';
import { causeIn, HEAD_SIZE, writeHead, type Cause } from './heads.js';
import { writeJson, writtenRecords } from './json-cells.js';
import { closeRecord, writeMembers, type Label } from './made-records.js';
import { describeCell, newScanner, BaseRecords } from './records.js';
import type { Path, Rows, Selection, WriteJson } from './rows.js';
import { scratch } from './scratch.js';

/** Sets a row's cell to something that is known of the message with that number. */
export type FromMessage = (out: Column, row: number, message: number) => void;

/** This is what is known of messages beside their bodies. */
export interface Envelopes {
  /** Events have these fields in place of any that their bodies have, in any letter case. */
  readonly added: readonly Label[];
  /** The path leads on from the added field. */
  field(label: Label, path: Path): FromMessage;
  /** This is the text that it was partitioned by, if there is any. */
  readonly key: FromMessage;
  /** This is the name of whose clock stamped it, if that is known. */
  readonly sender: FromMessage;
  /** Gives what GetMetadataPropertyValue reads. */
  metadata(path: Path, rows: Rows, events: Events): FromMessage;
}

/** These are the events in some messages of one stream. It is used again, and so learns which paths are wanted. */
export class Events extends BaseRecords {
  messageCount = 0;
  heads = new Float64Array(0);
  /** These rows are not events. */
  readonly faults = new Map<number, DataError>();
  readonly #messages: number[] = [];
  readonly #scanner: Scanner<Column>;

  constructor(
    readonly stream: string,
    readonly envelopes: Envelopes,
    maxDepth: number,
  ) {
    super();
    this.#scanner = newScanner(maxDepth);
  }

  get size(): number {
    return this.#scanner.size;
  }

  clear(): void {
    this.#scanner.clear();
    this.faults.clear();
    this.messageCount = 0;
  }

  /** A body is a JSON object, an array of them, or several on lines. Its bytes must last until `clear`. */
  add(source: Bytes, start: number, end: number, cause: Omit<Cause, 'stream'>): void {
    const scanner = this.#scanner;
    const first = scanner.size;
    let isSeveral: boolean;
    try {
      isSeveral = scanner.addEvents(source, start, end);
    } catch (error) {
      if (!(error instanceof JsonFault)) throw error;
      return this.addFault(new DataError(error.message), cause);
    }
    for (let row = first; row < scanner.size; row++) {
      this.#note(row, cause, isSeveral ? row - first : cause.element);
      if (scanner.whole.kinds[row] !== Kind.record)
        this.faults.set(row, expected('a JSON object', describeCell(scanner.whole, row)));
    }
    this.messageCount++;
  }

  addFault(fault: DataError, cause: Omit<Cause, 'stream'>): void {
    const row = this.#scanner.addNothing();
    this.#note(row, cause, cause.element);
    this.faults.set(row, fault);
    this.messageCount++;
  }

  elementAt(row: number): number | undefined {
    return causeIn(this.heads, row, []).element;
  }

  fromMessages(fill: FromMessage, selection: Selection): Column {
    const out = scratch.column(this.size);
    for (const row of selection) fill(out, row, this.#messages[row]!);
    return out;
  }

  field(path: Path, rows: Rows, selection: Selection): Column {
    const first = path[0]?.toLowerCase();
    const { added } = this.envelopes;
    if (first === undefined && added.length > 0)
      return writtenRecords(this.writer(rows, selection), rows, selection, WHOLE_EVENT);
    const label = added.find(({ folded }) => folded === first);
    return label
      ? this.fromMessages(this.envelopes.field(label, path.slice(1)), selection)
      : this.#scanner.column(path);
  }

  override reader(rows: Rows, selection: Selection): (row: number) => Value {
    const { added } = this.envelopes;
    const columns = added.map(({ name }) => this.field([name], rows, selection));
    const mustDrop = this.#namesakes.some((column) => where(column, selection, ~MISSING).length > 0);
    return (row) => {
      const record = this.#scanner.whole.valueAt(row) as Map<string, Value>;
      for (const name of mustDrop ? record.keys() : [])
        if (added.some(({ folded }) => folded === name.toLowerCase())) record.delete(name);
      columns.forEach(
        (column, at) => column.kinds[row] === Kind.missing || record.set(added[at]!.name, column.valueAt(row)),
      );
      return record;
    };
  }

  override writer(rows: Rows, selection: Selection): WriteJson {
    const { added } = this.envelopes;
    const columns = added.map(({ name }) => this.field([name], rows, selection));
    const writeBody: WriteJson = (row, out) => writeJson(this.#scanner.whole, row, out);
    const write: WriteJson = (row, out) => {
      const start = out.length;
      writeMembers(writeBody, row, out);
      for (let at = 0; at < columns.length; at++)
        if (columns[at]!.kinds[row] !== Kind.missing) writeJson(columns[at]!, row, out.copy(added[at]!.json));
      closeRecord(out, start);
    };
    return this.writerUnless(this.#namesakes, write, rows, selection);
  }

  /** These are the bodies' own fields that have the names of added ones. */
  get #namesakes(): Column[] {
    return this.envelopes.added.map(({ name }) => this.#scanner.column([name]));
  }

  #note(row: number, cause: Omit<Cause, 'stream'>, element: number | undefined): void {
    if (row * HEAD_SIZE === this.heads.length) {
      const grown = new Float64Array(2 * this.heads.length + HEAD_SIZE);
      grown.set(this.heads);
      this.heads = grown;
    }
    writeHead(this.heads, row, cause, element);
    this.#messages[row] = this.messageCount;
  }
}

/** This is what GetMetadataPropertyValue reads of events. */
export class Metadata extends BaseRecords {
  constructor(private readonly events: Events) {
    super();
  }

  field(path: Path, rows: Rows, selection: Selection): Column {
    return this.events.fromMessages(this.events.envelopes.metadata(path, rows, this.events), selection);
  }
}
