import { Bytes, Kind } from '#core/scanner';
import { labelOf, toJson } from '../values/json-writer.js';
import { isRecord } from '../values/record.js';
import type { Value } from '../values/value.js';
import type { Column } from './column.js';
import { firstOf, literal, MISSING, where, type Evaluate } from './evaluate.js';
import { survivesJson, writeJson, writtenRecords } from './json-cells.js';
import { BaseRecords, memberOf, missing } from './records.js';
import type { Path, Records, Rows, Selection, WriteJson } from './rows.js';
import type { Writer } from './writer.js';

const COMMA = 0x2c;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const NULL = literal(null);

/** This is the name of a column, with what JSON has before its value. */
export class Label {
  readonly folded: string;
  readonly json: Bytes;

  constructor(readonly name: string) {
    this.folded = name.toLowerCase();
    this.json = new Bytes(Buffer.from(`,${labelOf(name)}`));
  }
}

/** This is a column. With no label, all the fields of its values become columns. */
export interface RecordPart {
  readonly label: Label | undefined;
  readonly values: Records;
}

/** These are the records that a SELECT list makes. Of columns with one name, the leftmost wins. */
export class MadeRecords extends BaseRecords {
  /** No two labels are alike. */
  constructor(private readonly parts: readonly RecordPart[]) {
    super();
  }

  field(path: Path, rows: Rows, selection: Selection): Column {
    const [first, ...inner] = path;
    if (first === undefined) return this.whole(rows, selection);
    const folded = first.toLowerCase();
    const having = this.parts.filter(({ label }) => !label || label.folded === folded);
    const [only, another] = having;
    if (!only) return missing(rows, selection);
    if (!another && (!only.label || inner.length > 0))
      return only.values.field(only.label ? inner : path, rows, selection);
    // A named column is there even where it was made from a missing field.
    const choices = having.flatMap(({ label, values }): Evaluate[] =>
      label ? [(_, open) => values.field([], rows, open), NULL] : [(_, open) => values.field([first], rows, open)],
    );
    return memberOf(firstOf(choices, MISSING)(rows, selection), inner, rows, selection);
  }

  override reader(rows: Rows, selection: Selection): (row: number) => Value {
    const readers = this.parts.map(({ values }) => values.reader(rows, selection));
    const hasStar = this.parts.some(({ label }) => !label);
    const [only, another] = readers;
    // A record that is passed on whole stays what it is, also if the hub has made it.
    if (only && !another && hasStar) return (row) => [only(row)].find(isRecord) ?? new Map();
    return (row) => {
      const record = new Map<string, Value>();
      const taken = new Set<string>();
      this.parts.forEach(({ label }, at) => {
        const value = readers[at]!(row);
        if (label && !hasStar) return void record.set(label.name, value);
        const added = label ? [[label.name, value] as const] : isRecord(value) ? [...value] : [];
        for (const [name, member] of added) if (!taken.has(name.toLowerCase())) record.set(name, member);
        for (const [name] of added) taken.add(name.toLowerCase());
      });
      return record;
    };
  }

  override writer(rows: Rows, selection: Selection): WriteJson {
    const { parts } = this;
    const [star, another] = parts.filter(({ label }) => !label);
    if (another) {
      const read = this.reader(rows, selection);
      return (row, out) => void out.text(toJson(read(row)));
    }
    const write = writerOf(parts, this.#columns(rows, selection), star?.values.writer(rows, selection));
    const clashes = parts.flatMap(({ label }) => (label && star?.values.field([label.name], rows, selection)) ?? []);
    return this.writerUnless(clashes, write, rows, selection);
  }

  override describe(row: number, [first, ...inner]: Path): Value {
    const named = this.parts.find(({ label }) => label && label.folded === first?.toLowerCase());
    if (named) return named.values.describe(row, inner);
    return new Map(this.parts.map(({ label, values }) => [label?.name ?? '*', values.describe(row, [])]));
  }

  protected override whole(rows: Rows, selection: Selection): Column {
    const [only, another] = this.parts;
    const passed = only && !only.label && !another ? only.values.field([], rows, selection) : undefined;
    if (passed && where(passed, selection, 1 << Kind.record) === selection) return passed;
    const columns = this.#columns(rows, selection);
    if (!columns.every((column) => column && selection.every((row) => survivesJson(column, row))))
      return super.whole(rows, selection);
    return writtenRecords(writerOf(this.parts, columns, undefined), rows, selection);
  }

  #columns(rows: Rows, selection: Selection): (Column | undefined)[] {
    return this.parts.map(({ label, values }) => label && values.field([], rows, selection));
  }
}

const writerOf =
  (
    parts: readonly RecordPart[],
    columns: readonly (Column | undefined)[],
    writeStar: WriteJson | undefined,
  ): WriteJson =>
  (row, out) => {
    const start = out.length;
    for (let at = 0; at < parts.length; at++) {
      const { label } = parts[at]!;
      const column = columns[at];
      if (label && column) writeJson(column, row, out.copy(label.json));
      else if (writeStar) writeMembers(writeStar, row, out);
    }
    closeRecord(out, start);
  };

/** Writes the members of a record, each after a comma. What is no record has none. */
export function writeMembers(write: WriteJson, row: number, out: Writer): void {
  const start = out.length;
  write(row, out);
  const { buffer } = out.bytes;
  let first = start + 1;
  while (first < out.length && buffer[first]! <= 0x20) first++;
  out.length = buffer[start] === OPEN_BRACE && buffer[first] !== CLOSE_BRACE ? out.length - 1 : start;
  buffer[start] = COMMA;
}

/** Makes a record of the members that were written since `start`. */
export function closeRecord(out: Writer, start: number): void {
  if (out.length === start) out.byte(COMMA);
  out.byte(CLOSE_BRACE).bytes.buffer[start] = OPEN_BRACE;
}
