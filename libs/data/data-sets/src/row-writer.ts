import { Injectable } from '@nestjs/common';
import { EffectWriters, type Commit, type EffectWriter } from '#streams/groups';
import type { StoredDefinition } from './catalog.js';
import { doubleColumnsIn, noteDoubleColumns, type DoubleColumns } from './double-columns.js';
import type { Row } from './row-maker.js';
import { OWN_COLUMNS, REAL_COLUMNS, sqlTypeOf, tableName } from './table.js';

/** This is the statement that writes a checkpoint's rows. */
export interface RowBatch {
  readonly kind: 'rows';
  readonly statement: string;
  readonly arrays: string[];
  readonly doubles: DoubleColumns;
}

const NEEDS_ESCAPE = /["\\]/;

@Injectable()
export class RowWriter implements EffectWriter<RowBatch> {
  readonly kind = 'rows';

  constructor(writers: EffectWriters) {
    writers.add<RowBatch>(this);
  }

  async write(batches: readonly RowBatch[], { sql }: Commit): Promise<void> {
    for (const { statement, arrays, doubles } of batches) {
      await sql.rows(statement, arrays);
      await noteDoubleColumns(sql, doubles);
    }
  }
}

/**
 * Of rows with one key the highest rank stays, in whatever order they come.
 * Made before the checkpoint begins, since rows that wait for Postgres keep the garbage collector busy.
 */
export function rowBatchOf(stored: StoredDefinition, all: readonly Row[]): RowBatch {
  const rows = highestOfEachKey(all);
  // Only with a feed can two tasks write one key, and then they must lock rows in one order.
  if (stored.checker.isKeyed && stored.definition.feeds?.length) rows.sort(([a], [b]) => (a < b ? -1 : 1));

  const real = stored.columns.slice(0, REAL_COLUMNS).map((column, place) => [`c${place}`, sqlTypeOf(column)] as const);
  const columns = [...Object.entries(OWN_COLUMNS), ...real].map(([name, type], place) => ({ name, type, place }));
  const filled = columns.filter(({ place }) => rows.some((row) => row[place] !== null));
  // In FROM, `unnest` would first copy each array into a temporary store.
  const statement = `
    INSERT INTO ${tableName(stored.id)} AS stored (${filled.map(({ name }) => name).join(', ')})
    SELECT ${filled.map(({ type }, index) => `unnest($${index + 1}::${type}[])`).join(', ')}
    ON CONFLICT (_key) DO UPDATE SET ${columns
      .slice(1)
      .map(({ name }) => `${name} = excluded.${name}`)
      .join(', ')}
    WHERE excluded._rank > stored._rank`;
  return {
    kind: 'rows',
    statement,
    arrays: filled.map(({ place, type }) => arrayLiteral(rows, place, type)),
    doubles: doubleColumnsIn(stored, rows),
  };
}

/** pg's own would escape every cell, which costs more than making the row. */
function arrayLiteral(rows: readonly Row[], place: number, type: string): string {
  const cells = rows.map((row) => row[place] ?? null);
  if (type !== 'text' && type !== 'jsonb') return `{${cells.map((cell) => cell ?? 'NULL').join()}}`;
  if (!cells.includes(null) && !NEEDS_ESCAPE.test(cells.join())) return `{"${cells.join('","')}"}`;
  return `{${cells.map((cell) => (cell === null ? 'NULL' : `"${cell.replace(/["\\]/g, '\\$&')}"`)).join()}}`;
}

/** One statement cannot change a row twice. */
function highestOfEachKey(rows: readonly Row[]): Row[] {
  const highest = new Map<string, Row>();
  for (const row of rows) if (row[1] >= (highest.get(row[0])?.[1] ?? '')) highest.set(row[0], row);
  return [...highest.values()];
}
