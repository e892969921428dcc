// This tracks the columns that have held a number which OData must declare as a double. It is noted as rows are stored,
// since finding it out would otherwise read every row for each request of the metadata.
import { groupBy } from '#core/base';
import type { Column } from '#core/definitions';
import { holdsDouble, needsDouble } from '#languages/odata';
import type { Sql } from '#platform/postgres';
import type { NewVersion } from '../catalog.js';
import { FIRST_PROPERTY_CELL, optionalCell, REAL_COLUMNS } from '../tables/columns.js';
import type { Row } from './row.js';

export interface DoubleColumns {
  readonly definitionId: number;
  readonly places: readonly number[];
}

const MORE = optionalCell('_more');
const LONG_DIGITS = /\d{29}/;

const hasDecimals = ({ dataType, items }: Column): boolean =>
  dataType === 'Decimal' || Boolean(items?.some(hasDecimals));

export function doubleColumnsIn({ id, columns }: NewVersion, rows: readonly Row[]): DoubleColumns {
  const mores = rows
    .map((row) => row.cells[MORE] ?? '')
    .filter((more) => LONG_DIGITS.test(more))
    .map((more) => JSON.parse(more) as Record<string, string | undefined>);
  const places = columns.flatMap((column, place) => {
    if (!hasDecimals(column)) return [];
    const isWide = column.array ? holdsDouble : needsDouble;
    const isFound =
      place < REAL_COLUMNS
        ? rows.some((row) => isWide(row.cells[FIRST_PROPERTY_CELL + place] ?? ''))
        : mores.some((more) => isWide(more[`c${place}`] ?? ''));
    return isFound ? place : [];
  });
  return { definitionId: id, places };
}

export async function noteDoubleColumns(sql: Sql, { definitionId, places }: DoubleColumns): Promise<void> {
  if (places.length === 0) return;
  await sql.rows('INSERT INTO double_columns SELECT $1, unnest($2::integer[]) ON CONFLICT DO NOTHING', [
    definitionId,
    places,
  ]);
}

/** Gives their places, by the id of the definition. */
export async function readDoubleColumns(sql: Sql): Promise<Map<number, number[]>> {
  const rows = await sql.rows<{ id: number; place: number }>('SELECT definition_id AS id, place FROM double_columns');
  return new Map([...groupBy(rows, ({ id }) => id)].map(([id, own]) => [id, own.map(({ place }) => place)]));
}
