import { Injectable } from '@nestjs/common';
import { must, TidegateError } from '#core/base';
import { Database, isLockRefused, type Sql } from '#platform/postgres';
import { EffectWriters, type Commit, type EffectWriter } from '#streams/groups';
import { DefinitionCatalog } from '../catalog.js';
import { noteWrittenHours } from '../summaries/unsummarised.js';
import type { OptionalColumn } from '../tables/columns.js';
import { lockCopies, lockForWriting, lockOutWriters, waitBriefly } from '../tables/locks.js';
import { partitionsFor } from '../tables/partitions.js';
import { addOptionalColumns } from '../tables/table-changes.js';
import { tableStateOf, type TableState } from '../tables/table-state.js';
import { takeOldRows } from '../upgrade/old-rows.js';
import { noteDoubleColumns } from './double-columns.js';
import { insertRows } from './insert-rows.js';
import { rowBatchOf, type RowBatch } from './row-batch.js';
import { SeriesList } from './series-list.js';

@Injectable()
export class RowWriter implements EffectWriter<RowBatch> {
  readonly kind = 'rows';
  readonly #series = new SeriesList();
  /** Each task's table is known to have these. A change of the definition gives its tasks another layout. */
  readonly #present = new WeakMap<RowBatch['layout'], readonly OptionalColumn[]>();

  constructor(
    writers: EffectWriters,
    private readonly database: Database,
    private readonly catalog: DefinitionCatalog,
  ) {
    writers.add<RowBatch>(this);
  }

  /** Columns are added before the checkpoint, in which two writers would wait for each other. */
  async room(batches: readonly RowBatch[]): Promise<void> {
    for (const { layout, optionalColumns } of batches) {
      const areAmong = (present: readonly OptionalColumn[] = []) =>
        optionalColumns.every((name) => present.includes(name));
      if (areAmong(this.#present.get(layout))) continue;
      const state = await tableStateOf(this.database, layout.id);
      if (state && !areAmong(state.optionalColumns)) await this.#addColumns(layout.id, optionalColumns);
      else this.#present.set(layout, state?.optionalColumns ?? []);
    }
  }

  async write(batches: readonly RowBatch[], { sql, groupId, task }: Commit): Promise<void> {
    for (const batch of batches) {
      const { stored, layout, keys } = batch;
      await lockForWriting(sql, layout.id);
      if (batch.mayHaveCopies) await lockCopies(sql, layout.id);
      const state = must(await tableStateOf(sql, layout.id), 'a task ends before its tables are dropped');
      // A row of the same key is moved first, so that it keeps its id, and stays if it is the higher.
      const old = state.hasOldRows ? await takeOldRows(sql, stored, { keys }) : [];
      for (const each of old.length > 0 ? [rowBatchOf(stored, layout, old), batch] : [batch])
        await this.store(sql, each, state, `${groupId}/${task}`);
    }
  }

  /** The transaction must hold a lock of the data set's writers. */
  async store(sql: Sql, batch: RowBatch, state: TableState, writer: string): Promise<void> {
    const { stored, layout } = batch;
    const partitions = await partitionsFor(sql, layout, stored.definition.dataSet?.retentionDays ?? null, batch);
    await this.#series.add(sql, batch, partitions);
    await noteWrittenHours(sql, layout.id, writer, batch.hours);
    await sql.rows(...insertRows(batch, state));
    await noteDoubleColumns(sql, batch.doubles);
  }

  async #addColumns(id: number, columns: readonly OptionalColumn[]): Promise<void> {
    try {
      await this.database.transaction(async (sql) => {
        await waitBriefly(sql);
        await lockOutWriters(sql, id);
        const current = await this.catalog.byId(id, sql);
        if (current?.definition.dataSet) await addOptionalColumns(sql, current, columns);
      });
    } catch (error) {
      if (!isLockRefused(error)) throw error;
      throw new TidegateError('data_set.unavailable', 'The table needs a new column, and a long query is using it.');
    }
  }
}
