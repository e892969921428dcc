import { errorText, getOrAdd } from '#core/base';
import type { ReferenceChange, ReferenceRow } from '../run/reference.js';
import { withValues, type Row } from '../run/row.js';
import type { Operator, Stage } from '../run/stage.js';
import type { Table } from '../syntax/tree.js';
import type { Key } from '../values/compare.js';
import { cast } from '../values/convert.js';
import { DataError, JobHalt } from '../values/data-error.js';
import type { SqlRecord } from '../values/value.js';
import { joinKey, type JoinTerms } from './join-key.js';

export interface LookupSpec extends JoinTerms {
  readonly kind: 'lookup';
  readonly reference: string;
  readonly table: Table | undefined;
}

const NO_CAUSE = { stream: '', partition: 0, offset: 0 };

/** This joins rows with reference data. */
export class Lookup implements Operator {
  /** Each row has its record as CREATE TABLE converts it. */
  readonly #index = new Map<Key | undefined, Map<ReferenceRow, SqlRecord>>();
  readonly #keys = new Map<ReferenceRow, Key>();

  constructor(
    readonly spec: LookupSpec,
    private readonly stage: Stage,
  ) {}

  change({ added, dropped }: ReferenceChange): void {
    for (const row of dropped) {
      const key = this.#keys.get(row);
      const rows = this.#index.get(key);
      this.#keys.delete(row);
      if (rows?.delete(row) && rows.size === 0) this.#index.delete(key);
    }
    for (const row of added) this.#add(row);
  }

  #add(row: ReferenceRow): void {
    const { rightKeys, slot, reference } = this.spec;
    try {
      const record = this.#typed(row.record);
      const key = joinKey(
        rightKeys,
        { values: withValues([], slot, record), time: 0, cause: NO_CAUSE },
        this.stage.run,
      );
      if (key === undefined) return;
      this.#keys.set(row, key);
      getOrAdd(this.#index, key, () => new Map()).set(row, record);
    } catch (error) {
      if (!(error instanceof DataError)) throw error;
      // Nobody can mend a version that has ended, so it must not halt the job for good.
      if (row.untilMs === Infinity) throw new JobHalt(`A row of "${reference}" cannot be joined. ${errorText(error)}`);
    }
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

  accept(row: Row): void {
    const { spec, stage } = this;
    const joined = (record: SqlRecord | null) => ({ ...row, values: withValues(row.values, spec.slot, record) });
    const { arrivalMs = Number.MAX_VALUE } = row.cause;
    const candidates: SqlRecord[] = [];
    for (const [{ fromMs, untilMs }, record] of this.#index.get(joinKey(spec.leftKeys, row, stage.run)) ?? [])
      if (fromMs <= arrivalMs && arrivalMs < untilMs) candidates.push(record);
    const matches = candidates.map(joined).filter((pair) => spec.on(pair, stage.run) === true);
    for (const pair of matches) stage.send(pair);
    if (matches.length > 0) return;
    if (spec.isOuter) stage.send(joined(null));
    else stage.counters.filtered++;
  }
}
