import { getOrAdd } from '#core/base';
import { Kind, Scanner } from '#core/scanner';
import { unlessDataError } from '../values/data-error.js';
import { hasHubType } from '../values/hub-types.js';
import { toJson } from '../values/json-writer.js';
import { fieldOf } from '../values/record.js';
import type { Value } from '../values/value.js';
import { Column, OBJECT, WHOLE_EVENT } from './column.js';
import { MISSING, setKinds, where, type Evaluate } from './evaluate.js';
import { writeJson } from './json-cells.js';
import type { Path, Records, Rows, Selection, WriteJson } from './rows.js';
import { scratch } from './scratch.js';

/** Reads and writes a whole record as the field that no name leads to. */
export abstract class BaseRecords implements Records {
  abstract field(path: Path, rows: Rows, selection: Selection): Column;

  reader(rows: Rows, selection: Selection): (row: number) => Value {
    const whole = this.field([], rows, selection);
    return (row) => whole.valueAt(row);
  }

  describe(_row: number, _path: Path): Value {
    return null;
  }

  writer(rows: Rows, selection: Selection): WriteJson {
    const whole = this.field([], rows, selection);
    return (row, out) => writeJson(whole, row, out);
  }

  /**
   * This and the next are for those that have a reader of their own. A row that has a value in one of the `clashes` is
   * written from its values, and so no row's spelling depends on its neighbours.
   */
  protected writerUnless(clashes: readonly Column[], write: WriteJson, rows: Rows, selection: Selection): WriteJson {
    const present = clashes.filter((column) => where(column, selection, ~MISSING).length > 0);
    if (present.length === 0) return write;
    const read = this.reader(rows, selection);
    return (row, out) =>
      present.every(({ kinds }) => kinds[row] === Kind.missing) ? write(row, out) : void out.text(toJson(read(row)));
  }

  protected whole(rows: Rows, selection: Selection): Column {
    const out = scratch.column(rows.size);
    const read = this.reader(rows, selection);
    for (const row of selection) rows.settle(row, out, read);
    return out;
  }
}

/** These are records of which only some paths were kept. */
export class KeptRecords extends BaseRecords {
  constructor(
    private readonly paths: readonly Path[],
    private readonly columns: readonly Column[],
  ) {
    super();
  }

  field(path: Path, rows: Rows, selection: Selection): Column {
    const best = this.#placeOf(path);
    if (best < 0) return missing(rows, selection);
    return memberOf(this.columns[best]!, path.slice(this.paths[best]!.length), rows, selection);
  }

  override describe(row: number, path: Path): Value {
    const column = this.columns[this.#placeOf(path)];
    return column ? describeCell(column, row) : this.columns.map((each) => describeCell(each, row));
  }

  /** Finds the longest of its paths that this one begins with. */
  #placeOf(path: Path): number {
    let best = -1;
    for (let at = 0; at < this.paths.length; at++) {
      const own = this.paths[at]!;
      if ((best < 0 || own.length > this.paths[best]!.length) && own.every((name, depth) => name === path[depth]))
        best = at;
    }
    return best;
  }
}

const WHOLE = [[]];

export const recordsIn = (column: Column): Records => new KeptRecords(WHOLE, [column]);

/** Each column has its place as its name. */
export const byPlace = (columns: readonly Column[]): Records =>
  new KeptRecords(
    columns.map((_, place) => [`${place}`]),
    columns,
  );

export const describeCell = (column: Column, row: number): Value => unlessDataError(() => column.valueAt(row)) ?? null;

/** It says what it reads, so that a step which only passes the field on need not read it. */
export type FieldReader = Evaluate & { readonly slot: number; readonly path: Path };

export function fieldAt(slot: number, path: Path): FieldReader {
  const read: Evaluate = (rows, selection) =>
    rows.slots[slot]?.field(path, rows, selection) ?? missing(rows, selection);
  return Object.assign(read, { slot, path });
}

/** Gives the values of an expression as records. A field is read only as far as it is asked for. */
export function recordsOf(value: Evaluate | FieldReader, rows: Rows, selection: Selection): Records {
  const records = 'slot' in value ? rows.slots[value.slot] : undefined;
  return records && 'path' in value ? new InnerRecords(records, value.path) : recordsIn(value(rows, selection));
}

class InnerRecords extends BaseRecords {
  constructor(
    private readonly outer: Records,
    private readonly path: Path,
  ) {
    super();
  }

  field(path: Path, rows: Rows, selection: Selection): Column {
    return this.outer.field(path.length === 0 ? this.path : [...this.path, ...path], rows, selection);
  }

  override describe(row: number, path: Path): Value {
    return this.outer.describe(row, [...this.path, ...path]);
  }
}

export function missing(rows: Rows, selection: Selection): Column {
  const out = scratch.column(rows.size);
  setKinds(out, selection, Kind.missing);
  return out;
}

/** What it reads has been checked, so it needs no limit. */
export const newScanner = (maxDepth = Infinity): Scanner<Column> =>
  new Scanner({ maxDepth, ignoresCase: true, newColumn: () => new Column() });

const MOST_SCANNERS = 256;
const scanners = new Map<string, Scanner<Column>>();

/** What is no record has no members. */
export function memberOf(column: Column, path: Path, rows: Rows, selection: Selection): Column {
  if (path.length === 0) return column;
  if (scanners.size > MOST_SCANNERS) scanners.clear();
  const scanner = getOrAdd(scanners, JSON.stringify(path), newScanner);
  const found = scanner.column(path);
  const out = scratch.column(rows.size);
  const isTyped = hasHubType(path[0]!);
  for (const row of selection) {
    if (column.kinds[row] === Kind.record && isTyped && column.numbers[row] === WHOLE_EVENT)
      rows.settle(row, out, () => path.reduce(fieldOf, column.valueAt(row)));
    else if (column.kinds[row] === Kind.record) {
      scanner.addValue(column.sources[row]!, column.starts[row]!, column.ends[row]!);
      out.copy(row, found, scanner.size - 1);
    } else out.set(row, column.kinds[row] === OBJECT ? path.reduce(fieldOf, column.values[row]) : undefined);
  }
  scanner.clear();
  return out;
}
