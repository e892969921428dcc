import { randomUUID } from 'node:crypto';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { retry, TidegateError } from '#core/base';
import { Database } from '#platform/postgres';
import type { Link } from '../wire/link.js';
import type { StreamPartition } from './partition-ends.js';

/** Carries the key of a group's partition that has a new owner. */
const OWNERS_CHANNEL = 'partition_owners';
/** A gateway that died has left its rows, and they hold nobody off. */
const IS_LIVE = 'EXISTS (SELECT FROM pg_stat_activity WHERE application_name = partition_owners.gateway)';
const OF_PARTITION = 'stream = $1 AND consumer_group = $2 AND partition = $3';

export interface GroupPartition extends StreamPartition {
  readonly group: string;
}

interface Reader {
  readonly id: string;
  readonly place: GroupPartition;
  readonly epoch: bigint | undefined;
  readonly link: Link;
}

const columnsOf = ({ stream, group, partition }: GroupPartition) => [stream, group, partition];
const keyOf = (place: GroupPartition) => columnsOf(place).join('/');

const stolen = ({ group, partition }: GroupPartition) =>
  new TidegateError(
    'ownership.conflict',
    `Another reader owns partition ${partition} in the group "${group}", by its epoch.`,
    'Read under another group, or with an owner level at least as high.',
  );

/** Epochs across replicas: a reader that has one is alone on its partition, until one with as high an epoch comes. */
@Injectable()
export class PartitionOwners implements OnApplicationBootstrap, OnModuleDestroy {
  readonly #readers = new Set<Reader>();
  readonly #stopped = new AbortController();

  constructor(private readonly database: Database) {}

  onApplicationBootstrap(): void {
    const review = (readers: readonly Reader[]) => {
      for (const reader of readers) {
        // Only the end of the link fails it.
        retry(() => this.#evictIfReplaced(reader), { signal: reader.link.signal }).catch(() => {});
      }
    };
    this.database.listen(OWNERS_CHANNEL, {
      onNews: (key) => review([...this.#readers].filter(({ place }) => keyOf(place) === key)),
      onListening: () => review([...this.#readers]),
    });
  }

  onModuleDestroy(): void {
    this.#stopped.abort();
  }

  /** Closes the link if the partition is another's, now or later. */
  async acquire(link: Link, place: GroupPartition, epoch: bigint | undefined): Promise<void> {
    // A reader that gave up while it waited must not evict the one that took its place.
    link.signal.throwIfAborted();
    const reader = { id: randomUUID(), place, epoch, link };
    try {
      if (epoch !== undefined) await this.#claim(reader);
    } finally {
      // It is released even after a failure, since the claim may have been stored and only its answer lost.
      if (link.signal.aborted) this.#release(reader);
      else link.signal.addEventListener('abort', () => this.#release(reader));
    }
    link.signal.throwIfAborted();
    this.#readers.add(reader);
    await this.#evictIfReplaced(reader);
  }

  async #claim({ id, place, epoch }: Reader): Promise<void> {
    await this.database.rows(
      `WITH won AS (
         INSERT INTO partition_owners VALUES ($1, $2, $3, $4, $5, $6)
         ON CONFLICT (stream, consumer_group, partition) DO UPDATE SET epoch = $4, reader = $5, gateway = $6
           WHERE partition_owners.epoch <= $4 OR NOT ${IS_LIVE}
         RETURNING 1)
       SELECT pg_notify($7, $8) FROM won`,
      [...columnsOf(place), String(epoch), id, this.database.instanceId, OWNERS_CHANNEL, keyOf(place)],
    );
  }

  async #evictIfReplaced({ id, place, epoch, link }: Reader): Promise<void> {
    const [owner] = await this.database.rows<{ reader: string }>(
      `SELECT reader FROM partition_owners WHERE ${OF_PARTITION} AND ${IS_LIVE}`,
      columnsOf(place),
    );
    if (owner?.reader !== (epoch === undefined ? undefined : id)) link.close(stolen(place));
  }

  #release(reader: Reader): void {
    this.#readers.delete(reader);
    if (reader.epoch === undefined) return;
    const release = () =>
      this.database.rows(`DELETE FROM partition_owners WHERE ${OF_PARTITION} AND reader = $4`, [
        ...columnsOf(reader.place),
        reader.id,
      ]);
    retry(release, { signal: this.#stopped.signal }).catch(() => {});
  }
}
