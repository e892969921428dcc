import type { QueryRunner } from 'typeorm';
import { Migration } from './migration.js';

const TABLE = `CREATE TABLE double_columns (
  definition_id bigint NOT NULL REFERENCES definitions ON DELETE CASCADE,
  place integer NOT NULL,
  PRIMARY KEY (definition_id, place)
)`;

const DATA_SETS = `SELECT id, columns FROM definitions
  JOIN definition_versions current ON (definition_id, current.version) = (id, definitions.version)
  WHERE to_regclass('data_set_rows.d' || id) IS NOT NULL`;

const REAL_COLUMNS = 250;
const WIDE_IN_TEXT = String.raw`'(^|[[,:] ?)-?(\d{29}|0\.0{12}\d{17})'`;

interface StoredColumn {
  readonly dataType: string;
  readonly array: boolean;
  readonly items?: readonly StoredColumn[];
}

const hasDecimals = ({ dataType, items }: StoredColumn): boolean =>
  dataType === 'Decimal' || Boolean(items?.some(hasDecimals));

function isWideSql({ array }: StoredColumn, place: number): string {
  const name = `c${place}`;
  if (place >= REAL_COLUMNS) return `_more ->> '${name}' ~ ${WIDE_IN_TEXT}`;
  if (array) return `${name}::text ~ ${WIDE_IN_TEXT}`;
  return `abs(${name}) >= 1e28 OR (scale(${name}) > 28 AND abs(${name}) < 1e-12)`;
}

export class DoubleColumns1799719200000 extends Migration {
  protected readonly statements = TABLE;

  /** Each data set that has decimals is read once. */
  override async up(runner: QueryRunner): Promise<void> {
    await super.up(runner);
    for (const { id, columns } of (await runner.query(DATA_SETS)) as { id: string; columns: StoredColumn[] }[]) {
      const places = columns.flatMap((column, place) =>
        hasDecimals(column) ? `CASE WHEN bool_or(${isWideSql(column, place)}) THEN ${place} END` : [],
      );
      if (places.length === 0) continue;
      await runner.query(
        `INSERT INTO double_columns SELECT ${id}, unnest(array_remove(ARRAY[${places.join()}], NULL))
         FROM data_set_rows.d${id}`,
      );
    }
  }
}
