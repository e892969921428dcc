import { Kind } from '#core/scanner';
import { isNull, OBJECT, type Column } from '../rows/column.js';
import type { Evaluate } from '../rows/evaluate.js';
import { copyHead, FLAG, HEAD, HEAD_SIZE } from '../rows/heads.js';
import { BaseRecords, describeCell, memberOf, missing, newScanner } from '../rows/records.js';
import { RepeatedRecords } from '../rows/repeated.js';
import { firstRows, Rows, type Path, type Records, type Selection } from '../rows/rows.js';
import { scratch } from '../rows/scratch.js';
import type { Operator, Stage } from '../run/stage.js';
import { expected } from '../values/convert.js';
import { DataError } from '../values/data-error.js';
import { isRecord } from '../values/record.js';
import { isArray, type Value } from '../values/value.js';

export interface ApplySpec {
  readonly kind: 'apply';
  readonly over: 'elements' | 'properties';
  readonly operand: Evaluate;
  readonly isOuter: boolean;
  readonly slot: number;
}

export const APPLIED_COLUMNS = {
  elements: ['ArrayIndex', 'ArrayValue'],
  properties: ['PropertyName', 'PropertyValue'],
} as const;

/** Several APPLYs multiply. */
const ROWS_OF_ONE_EVENT = 200_000;

/** Makes a row for each element of an array, or each property of a record. */
export class Apply implements Operator {
  /** It has a row for each member, and so finds the fields that are read of them in one pass. */
  readonly #scanner = newScanner();
  /** For each member, these have the row that it comes from and its key, which is nothing where there is no member. */
  #parents: number[] = [];
  #keys: (number | string | undefined)[] = [];
  #hasObjects = false;
  readonly #lastEvent = { offset: NaN, partition: NaN, details: NaN, rows: 0 };

  constructor(
    private readonly spec: ApplySpec,
    private readonly stage: Stage,
  ) {}

  accept(rows: Rows, selection: Selection): void {
    const wholes = this.spec.operand(rows, selection);
    for (const row of this.stage.survivors(rows, selection)) {
      const before = this.#scanner.size;
      try {
        this.#addMembers(wholes, row);
        this.#assertFew(rows, row, this.#scanner.size - before);
        if (this.#scanner.size === before) this.#addNone(row);
      } catch (error) {
        this.#scanner.clear((this.#parents.length = this.#keys.length = before));
        rows.fail(row, error);
      }
      if (this.#scanner.size >= this.stage.run.batchRows) this.#send(rows);
    }
    this.#send(rows);
    this.stage.survivors(rows, selection);
  }

  #addMembers(wholes: Column, row: number): void {
    const scanner = this.#scanner;
    const isOfArrays = this.spec.over === 'elements';
    if (isNull(wholes.kinds[row]!)) return;
    if (isOfArrays && wholes.kinds[row] === Kind.array) {
      scanner.addEvents(wholes.sources[row]!, wholes.starts[row]!, wholes.ends[row]!);
      for (let index = 0; this.#keys.length < scanner.size; index++) this.#note(row, index);
      return;
    }
    const whole = wholes.valueAt(row);
    const members = isOfArrays ? isArray(whole) && whole : isRecord(whole) && whole;
    if (!members) throw expected(isOfArrays ? 'an array' : 'a record', whole);
    for (const [key, value] of members.entries()) {
      const member = scanner.addNothing();
      scanner.whole.set(member, value);
      this.#hasObjects ||= scanner.whole.kinds[member] === OBJECT;
      this.#note(row, key);
    }
  }

  #addNone(row: number): void {
    if (!this.spec.isOuter) return void this.stage.counters.filtered++;
    this.#scanner.addNothing();
    this.#note(row, undefined);
  }

  #note(parent: number, key: number | string | undefined): void {
    this.#parents.push(parent);
    this.#keys.push(key);
  }

  /** Each summary counts by itself, since one event may end many groups. */
  #assertFew(rows: Rows, row: number, count: number): void {
    const last = this.#lastEvent;
    const offset = rows.head(row, HEAD.offset);
    const partition = rows.head(row, HEAD.partition);
    const details = rows.head(row, HEAD.details);
    const isSame = offset === last.offset && partition === last.partition && details === last.details;
    last.rows = count + (isSame && !(details & FLAG.summary) ? last.rows : 0);
    last.offset = offset;
    last.partition = partition;
    last.details = details;
    if (last.rows > ROWS_OF_ONE_EVENT) throw new DataError(`APPLY makes over ${ROWS_OF_ONE_EVENT} rows of one event.`);
  }

  #send(rows: Rows): void {
    const scanner = this.#scanner;
    const { size } = scanner;
    const { run } = this.stage;
    if (size === 0) return;
    scratch.within(() => {
      const parents = this.#parents;
      const heads = scratch.numbers(size * HEAD_SIZE);
      const keys = scratch.column(size);
      for (let member = 0; member < size; member++) {
        copyHead(rows.heads, parents[member]!, heads, member);
        keys.set(member, this.#keys[member]);
      }
      const slots: (Records | undefined)[] = rows.slots.map((own) => own && new RepeatedRecords(own, rows, parents));
      const valueAt = (path: Path, made: Rows, selection: Selection) =>
        this.#hasObjects ? memberOf(scanner.whole, path, made, selection) : scanner.column(path);
      slots[this.spec.slot] = new Members(APPLIED_COLUMNS[this.spec.over], keys, valueAt);
      const made = new Rows(run, size, heads, slots);
      const all = firstRows(size);
      for (let start = 0; start < size; start += 2 * run.batchRows)
        this.stage.send(made, all.slice(start, start + 2 * run.batchRows));
    });
    scanner.clear();
    this.#parents = [];
    this.#keys = [];
    this.#hasObjects = false;
  }
}

class Members extends BaseRecords {
  constructor(
    private readonly names: readonly [key: string, value: string],
    private readonly keys: Column,
    private readonly valueAt: Records['field'],
  ) {
    super();
  }

  field(path: Path, rows: Rows, selection: Selection): Column {
    const [first, ...inner] = path;
    if (first === undefined) return this.whole(rows, selection);
    const place = this.names.findIndex((name) => name.toLowerCase() === first.toLowerCase());
    if (place < 0) return missing(rows, selection);
    return place === 0 ? memberOf(this.keys, inner, rows, selection) : this.valueAt(inner, rows, selection);
  }

  override reader(rows: Rows, selection: Selection): (row: number) => Value {
    const { names, keys } = this;
    const values = this.valueAt([], rows, selection);
    return (row) =>
      isNull(keys.kinds[row]!)
        ? null
        : new Map<string, Value>().set(names[0], keys.valueAt(row)).set(names[1], values.valueAt(row));
  }

  override describe(row: number): Value {
    return describeCell(this.keys, row);
  }
}
