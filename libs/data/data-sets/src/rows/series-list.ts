import { getOrAdd, mustFind } from '#core/base';
import type { Sql } from '#platform/postgres';
import { sqlOf, sqlTypeOf } from '../tables/columns.js';
import { holds } from '../tables/partition-bounds.js';
import type { Partition } from '../tables/partitions.js';
import type { RowBatch } from './row-batch.js';

const MOST_REMEMBERED = 200_000;

/** Lists each series with the partitions that hold rows of it. Retention takes it off the list with the last of them. */
export class SeriesList {
  /** These are known to be listed, by the id of the partition. */
  readonly #listed = new Map<number, Set<string>>();
  #count = 0;

  async add(sql: Sql, { layout, seriesByDay }: RowBatch, partitions: readonly Partition[]): Promise<void> {
    const unlisted = new Map<number, Set<string>>();
    for (const [dayMs, all] of seriesByDay) {
      const { id } = mustFind(partitions, (partition) => holds(partition, dayMs), 'each day has a partition');
      const listed = this.#listed.get(id);
      for (const series of all) if (!listed?.has(series)) getOrAdd(unlisted, id, () => new Set()).add(series);
    }
    if (unlisted.size === 0) return;

    const { series, tables } = layout;
    const names = sqlOf(series).join();
    const cells = series.map(
      (field, index) => `${series.length === 1 ? 'spelt' : `(spelt::json ->> ${index})`}::${sqlTypeOf(field)}`,
    );
    const pairs = [...unlisted].flatMap(([id, all]) => [...all].map((spelt) => [id, spelt] as const));
    // Writers lock the series in one order.
    await sql.rows(
      `INSERT INTO ${tables.series} AS listed (${names}, _partitions)
       SELECT ${cells.join()}, array_agg(id) FROM unnest($1::integer[], $2::text[]) pairs (id, spelt)
       GROUP BY ${cells.join()} ORDER BY ${cells.join()}
       ON CONFLICT (${names}) DO UPDATE SET _partitions = ARRAY(SELECT DISTINCT unnest(listed._partitions || excluded._partitions))
       WHERE NOT listed._partitions @> excluded._partitions`,
      [pairs.map(([id]) => id), pairs.map(([, spelt]) => spelt)],
    );
    sql.onEnd((isCommitted) => isCommitted && this.#remember(pairs));
  }

  #remember(pairs: readonly (readonly [number, string])[]): void {
    if ((this.#count += pairs.length) > MOST_REMEMBERED) {
      this.#listed.clear();
      this.#count = pairs.length;
    }
    // A copy lets go of the event's whole text, which a part of a string keeps alive.
    for (const [id, spelt] of pairs) getOrAdd(this.#listed, id, () => new Set()).add(Buffer.from(spelt).toString());
  }
}
