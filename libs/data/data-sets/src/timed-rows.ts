import { Inject, Injectable } from '@nestjs/common';
import { groupBy, TidegateError } from '#core/base';
import { Database, escapeLiteral } from '#platform/postgres';
import { Settings } from '#platform/settings';
import { DefinitionCatalog } from './catalog.js';
import { propertyFields, tableName, timePlace } from './table.js';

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

interface Member {
  readonly path: readonly string[];
  readonly sql: string;
}

const lower = (step: string | number) => String(step).toLowerCase();

function objectSql(members: readonly Member[]): string {
  const pairs = [...groupBy(members, ({ path }) => path[0] ?? '')].map(([name, all]) => {
    const leaf = all.find(({ path }) => path.length === 1);
    return `${escapeLiteral(name)}, ${leaf?.sql ?? objectSql(all.map(({ path, sql }) => ({ path: path.slice(1), sql })))}`;
  });
  return `json_build_object(${pairs.join()})`;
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
    const properties = propertyFields(stored);
    const members = stored.columns
      .map(({ path }, place) => ({ path, sql: properties[place]?.sql ?? 'NULL' }))
      .filter(({ path }) =>
        fields.some((field) => path.every((step, depth) => lower(step) === lower(field[depth] ?? ''))),
      );
    const time = properties[timePlace(stored)]?.sql ?? '_enqueued_time';
    const statement = {
      text: `SELECT round(1000 * date_part('epoch', ${time})), _device_id, ${objectSql(members)} FROM ${tableName(stored.id)}
             WHERE ${time} >= $1::timestamptz AND ${time} < $2::timestamptz ORDER BY ${time}, _id`,
      values: [from === 'earliest' ? '-infinity' : from.toISOString(), to.toISOString()],
    };
    const batches = this.database.cursors.read(statement, { signal, seconds: this.settings.maxQuerySeconds });
    return (async function* () {
      for await (const rows of batches)
        yield rows.map(([atMs, deviceId = null, json]) => ({ atMs: Number(atMs), deviceId, json: json ?? '{}' }));
    })();
  }
}
