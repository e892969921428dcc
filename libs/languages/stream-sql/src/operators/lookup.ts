import { errorText, getOrAdd } from '#core/base';
import { Kind } from '#core/scanner';
import { Batch } from '../rows/batch.js';
import type { Carried } from '../rows/carried.js';
import type { Column } from '../rows/column.js';
import { evaluateAll } from '../rows/evaluate.js';
import { HEAD, HEAD_SIZE } from '../rows/heads.js';
import { describeCell, recordsIn } from '../rows/records.js';
import { BATCH_ROWS, firstRows, Rows, type Selection } from '../rows/rows.js';
import { scratch } from '../rows/scratch.js';
import type { ReferenceChange, ReferenceRow } from '../run/reference.js';
import type { Operator, Stage } from '../run/stage.js';
import type { Table } from '../syntax/tree.js';
import { keyOfAll, type Key } from '../values/compare.js';
import { cast } from '../values/convert.js';
import { JobHalt } from '../values/data-error.js';
import type { SqlRecord } from '../values/value.js';
import { hasNull, type JoinTerms } from './join-key.js';

export interface LookupSpec extends JoinTerms {
  readonly kind: 'lookup';
  readonly reference: string;
  readonly table: Table | undefined;
  readonly carried: () => Carried;
}

/** A row of the batch, with a record that it may match. Each row's last has none, and stands for its having no match. */
interface Candidates {
  readonly rows: number[];
  readonly records: (SqlRecord | null)[];
}

/** This joins rows with reference data. */
export class Lookup implements Operator {
  /** Each row has its record as CREATE TABLE converts it. */
  readonly #index = new Map<Key | undefined, Map<ReferenceRow, SqlRecord>>();
  readonly #keys = new Map<ReferenceRow, Key>();
  readonly #carried: Carried;

  constructor(
    readonly spec: LookupSpec,
    private readonly stage: Stage,
  ) {
    this.#carried = spec.carried();
  }

  change({ added, dropped }: ReferenceChange): void {
    for (const row of dropped) {
      const key = this.#keys.get(row);
      const rows = this.#index.get(key);
      this.#keys.delete(row);
      if (rows?.delete(row) && rows.size === 0) this.#index.delete(key);
    }
    for (let start = 0; start < added.length; start += BATCH_ROWS)
      scratch.within(() => this.#add(added.slice(start, start + BATCH_ROWS)));
  }

  accept(rows: Rows, selection: Selection): void {
    const keys = evaluateAll(this.spec.leftKeys, rows, selection);
    const carried = this.#carried.read(rows, selection);
    const candidates: Candidates = { rows: [], records: [] };
    const add = (row: number, record: SqlRecord | null) => (candidates.rows.push(row), candidates.records.push(record));
    const send = () => scratch.within(() => this.#send(rows, carried, candidates));
    for (const row of this.stage.survivors(rows, selection)) {
      const arrival = rows.head(row, HEAD.arrivalMs);
      const arrivalMs = Number.isNaN(arrival) ? Number.MAX_VALUE : arrival;
      for (const [{ fromMs, untilMs }, record] of this.#index.get(this.#keyAt(keys, row)) ?? [])
        if (fromMs <= arrivalMs && arrivalMs < untilMs) add(row, record);
      add(row, null);
      if (candidates.rows.length >= this.stage.run.batchRows) send();
    }
    send();
    this.stage.survivors(rows, selection);
  }

  #keyAt(keys: readonly Column[], row: number): Key | undefined {
    const values = keys.map((column) => describeCell(column, row));
    return hasNull(keys, row) ? undefined : keyOfAll(values, this.stage.run.locale);
  }

  #add(added: readonly ReferenceRow[]): void {
    const { rightKeys, slot, reference } = this.spec;
    const records = scratch.column(added.length);
    const heads = new Float64Array(added.length * HEAD_SIZE);
    const rows = new Rows(this.stage.run, added.length, heads, []).withSlot(slot, recordsIn(records));
    added.forEach(({ record }, row) => rows.settle(row, records, () => this.#typed(record)));
    const keys = evaluateAll(rightKeys, rows, firstRows(added.length));
    added.forEach((version, row) => {
      const error = rows.failures?.get(row);
      // Nobody can mend a version that has ended, so it must not halt the job for good.
      if (error && version.untilMs === Infinity)
        throw new JobHalt(`A row of "${reference}" cannot be joined. ${errorText(error)}`);
      const key = error ? undefined : this.#keyAt(keys, row);
      if (key === undefined) return;
      this.#keys.set(version, key);
      getOrAdd(this.#index, key, () => new Map()).set(version, records.valueAt(row) as SqlRecord);
    });
  }

  #typed(record: SqlRecord): SqlRecord {
    const { table } = this.spec;
    if (!table) return record;
    return new Map(
      [...record].map(([name, value]) => {
        const type = table.columns.find((column) => column.name.toLowerCase() === name.toLowerCase())?.type;
        return [name, type ? cast(value, type, this.stage.run.locale) : value];
      }),
    );
  }

  /** A row whose condition fails for any record gives none. */
  #send(rows: Rows, carried: readonly Column[], candidates: Candidates): void {
    const { spec, stage } = this;
    const parents = candidates.rows.splice(0);
    const batch = new Batch(stage.run, parents.length, carried.length);
    const records = scratch.column(parents.length);
    candidates.records
      .splice(0)
      .forEach((record, at) => records.set(batch.addCopy(rows, carried, parents[at]!), record));
    const pairs = batch.toRows(this.#carried.slotsOf(batch.columns)).withSlot(spec.slot, recordsIn(records));
    const all = firstRows(parents.length);
    const verdicts = spec.on(
      pairs,
      all.filter((pair) => records.kinds[pair] !== Kind.null),
    );
    for (const [pair, error] of pairs.failures ?? []) rows.fail(parents[pair]!, error);
    pairs.failures = undefined;

    let matched = -1;
    const sent = all.filter((pair) => {
      const parent = parents[pair]!;
      if (rows.failures?.has(parent)) return false;
      if (records.kinds[pair] !== Kind.null) return verdicts.kinds[pair] === Kind.true && (matched = parent) >= 0;
      if (matched !== parent && !spec.isOuter) stage.counters.filtered++;
      return matched !== parent && spec.isOuter;
    });
    stage.send(pairs, sent);
  }
}
