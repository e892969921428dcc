import { Inject, Injectable } from '@nestjs/common';
import { groupBy, itemAt, TidegateError } from '#core/base';
import type { RowField } from '#languages/odata';
import { Database } from '#platform/postgres';
import { Settings } from '#platform/settings';
import { DefinitionCatalog } from './catalog.js';
import { sqlTypeOf } from './tables/columns.js';
import { layoutOf } from './tables/layout.js';

export interface TimedRow {
  readonly atMs: number;
  readonly deviceId: string | null;
  /** It has the fields that were asked for, nested as in the event. */
  readonly json: string;
}

interface Wanted {
  readonly from: Date | 'earliest';
  readonly to: Date;
  /** These are paths into the event, in any letter case. */
  readonly fields: readonly (readonly (string | number)[])[];
}

type TextRow = readonly (string | null)[];

interface Member {
  readonly path: readonly string[];
  /** This is where a row has its value, as JSON. */
  readonly cell: number;
}

const lower = (step: string | number) => String(step).toLowerCase();

/** Postgres would take twice as long for a query that builds the objects, and a number's text is JSON already. */
const jsonSql = (field: RowField) => (sqlTypeOf(field) === 'numeric' ? field.sql : `to_json(${field.sql})`);

function objectWriter(members: readonly Member[]): (row: TextRow) => string {
  const parts = [...groupBy(members, ({ path }) => path[0] ?? '')].map(([name, all], place) => {
    const leaf = all.find(({ path }) => path.length === 1);
    return {
      opening: `${place === 0 ? '' : ','}${JSON.stringify(name)}:`,
      valueIn: leaf
        ? (row: TextRow) => row[leaf.cell] ?? 'null'
        : objectWriter(all.map(({ path, cell }) => ({ path: path.slice(1), cell }))),
    };
  });
  return (row) => {
    let json = '{';
    for (const { opening, valueIn } of parts) json += opening + valueIn(row);
    return json + '}';
  };
}

/** Gives a data set's rows as the events that they came from, in the order of their own time or else of their arrival. */
@Injectable()
export class TimedRows {
  constructor(
    private readonly catalog: DefinitionCatalog,
    private readonly database: Database,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  async read(name: string, { from, to, fields }: Wanted, signal: AbortSignal): Promise<AsyncIterable<TimedRow[]>> {
    const stored = await this.catalog.get(name);
    if (!stored.definition.dataSet)
      throw new TidegateError(
        'data_set.not_found',
        `The definition "${stored.name}" has no data set.`,
        'Read its stream instead.',
      );
    const layout = layoutOf(stored);
    const time = layout.time.sql;
    const cells = [`round(1000 * date_part('epoch', ${time}))`, '_device_id'];
    const isWanted = (path: readonly string[]) =>
      fields.some((field) => path.every((step, depth) => lower(step) === lower(field[depth] ?? '')));
    const jsonOf = objectWriter(
      stored.columns.flatMap(({ path }, place) =>
        isWanted(path) ? { path, cell: cells.push(jsonSql(itemAt(layout.fields, place))) - 1 } : [],
      ),
    );
    const statement = {
      text: `SELECT ${cells.join()} FROM ${layout.views.rows}
             WHERE ${time} >= $1::timestamptz AND ${time} < $2::timestamptz ORDER BY ${time}, _id`,
      values: [from === 'earliest' ? '-infinity' : from.toISOString(), to.toISOString()],
    };
    const batches = this.database.cursors.read(statement, { signal, seconds: this.settings.maxQuerySeconds });
    return (async function* () {
      for await (const rows of batches)
        yield rows.map((row) => ({ atMs: Number(row[0]), deviceId: row[1] ?? null, json: jsonOf(row) }));
    })();
  }
}
