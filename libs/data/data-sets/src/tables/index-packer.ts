import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Database, isLockRefused, isMissingTable, type Sql } from '#platform/postgres';
import { Chores } from '#platform/service';

const EVERY_MS = 20_000;
/** A partition is packed again only when it has grown by this much, so the work grows no faster than the rows. */
const GROWTH = { share: 0.25, pages: 1000 };

const MAY_BEGIN = `(packing_at > now() - interval '1 hour') IS NOT TRUE`;

/** `relpages` follows with each automatic vacuum, and needs no lock on the partition. */
const GROWN_PARTITIONS = `
  SELECT id, oid::regclass::text AS name, pg_relation_size(oid) AS bytes
  FROM data_set_partitions JOIN data_set_tables USING (definition_id)
  JOIN pg_class ON oid = to_regclass('data_set_rows.d' || definition_id || '_part' || id)
  WHERE until_ms < $1 AND old_rows IS NULL AND ${MAY_BEGIN}
    AND relpages > packed_pages * ${1 + GROWTH.share} + ${GROWTH.pages}`;

interface Grown {
  readonly id: number;
  readonly name: string;
  readonly bytes: number;
}

/**
 * Builds the indexes of a partition again once its time is over. As each series grows at its own end, Postgres leaves
 * their pages half empty. Readers and writers go on meanwhile, and every replica may run it.
 */
@Injectable()
export class IndexPacker implements OnApplicationBootstrap {
  #lastBytes = new Map<number, number>();

  constructor(
    private readonly database: Database,
    private readonly chores: Chores,
  ) {}

  onApplicationBootstrap(): void {
    this.chores.repeat({
      purpose: 'pack the indexes of past rows',
      everyMs: EVERY_MS,
      round: () => this.round(Date.now()),
    });
  }

  async round(nowMs: number): Promise<void> {
    const grown = await this.database.rows<Grown>(GROWN_PARTITIONS, [nowMs]);
    // One that is still being filled, as from a file, is left for later.
    const still = grown.filter(({ id, bytes }) => this.#lastBytes.get(id) === bytes);
    this.#lastBytes = new Map(grown.map(({ id, bytes }) => [id, bytes]));
    for (const partition of still) {
      try {
        await this.database.longSession((sql) => pack(sql, partition));
      } catch (error) {
        if (!isLockRefused(error) && !isMissingTable(error)) throw error;
      }
    }
  }
}

async function pack(sql: Sql, { id, name }: Grown): Promise<void> {
  const begin = `UPDATE data_set_partitions SET packing_at = now() WHERE id = $1 AND ${MAY_BEGIN} RETURNING id`;
  if ((await sql.rows(begin, [id])).length === 0) return;
  // A try that was cut off leaves these behind.
  const halfBuilt =
    'SELECT indexrelid::regclass::text AS index FROM pg_index WHERE indrelid = $1::regclass AND NOT indisvalid';
  for (const { index } of await sql.rows<{ index: string }>(halfBuilt, [name]))
    await sql.rows(`DROP INDEX CONCURRENTLY IF EXISTS ${index}`);
  await sql.rows(`REINDEX TABLE CONCURRENTLY ${name}`);
  await sql.rows(
    `UPDATE data_set_partitions SET packed_pages = (SELECT relpages FROM pg_class WHERE oid = $2::regclass) WHERE id = $1`,
    [id, name],
  );
}
