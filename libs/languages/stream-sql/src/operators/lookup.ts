import { errorText, groupBy } from '#core/base';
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
  #index = new Map<Key | undefined, SqlRecord[]>();

  constructor(
    readonly spec: LookupSpec,
    private readonly stage: Stage,
  ) {}

  load(records: readonly SqlRecord[]): void {
    const { rightKeys, slot, reference } = this.spec;
    try {
      this.#index = groupBy(this.#typed(records), (record) =>
        joinKey(rightKeys, { values: withValues([], slot, record), time: 0, cause: NO_CAUSE }, this.stage.run),
      );
      this.#index.delete(undefined);
    } catch (error) {
      throw error instanceof DataError
        ? new JobHalt(`A row of "${reference}" cannot be joined. ${errorText(error)}`)
        : error;
    }
  }

  #typed(records: readonly SqlRecord[]): readonly SqlRecord[] {
    const { table } = this.spec;
    if (!table) return records;
    const types = new Map(table.columns.map(({ name, type }) => [name.toLowerCase(), type]));
    return records.map(
      (record) =>
        new Map(
          [...record].map(([name, value]) => {
            const type = types.get(name.toLowerCase());
            return [name, type ? cast(value, type, this.stage.run.locale) : value];
          }),
        ),
    );
  }

  accept(row: Row): void {
    const { spec, stage } = this;
    const joined = (record: SqlRecord | null) => ({ ...row, values: withValues(row.values, spec.slot, record) });
    const candidates = this.#index.get(joinKey(spec.leftKeys, row, stage.run)) ?? [];
    const matches = candidates.map(joined).filter((pair) => spec.on(pair, stage.run) === true);
    for (const pair of matches) stage.send(pair);
    if (matches.length > 0) return;
    if (spec.isOuter) stage.send(joined(null));
    else stage.counters.filtered++;
  }
}
