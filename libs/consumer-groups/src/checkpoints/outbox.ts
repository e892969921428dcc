import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Database } from '#database';
import { EventLog, partitionForKey, unpackRecords } from '#event-log';
import { Chores } from '#runtime';

export const OUTBOX_CHANNEL = 'outbox';
const LOCK_SECONDS = 10;
const ROUND = { rows: 1000, bytes: 2 * 1024 * 1024 };

/** The oldest row of one origin for one stream. */
interface Head {
  readonly origin: string;
  readonly stream: string;
  readonly partitions: number;
}

/** Moves the outbox to Kafka: at least once, and each origin's batches in order. Every worker runs one. */
@Injectable()
export class OutboxRelay implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly eventLog: EventLog,
    private readonly chores: Chores,
  ) {}

  onApplicationBootstrap(): void {
    this.chores.repeat({
      purpose: 'move the outbox to Kafka',
      channel: OUTBOX_CHANNEL,
      // The time limit finds rows whose relay died with the lock.
      everyMs: LOCK_SECONDS * 1000,
      round: async () => {
        const heads = await this.#lockHeads();
        await Promise.all(heads.map((head) => this.#relay(head)));
        return heads.length > 0;
      },
    });
  }

  #lockHeads(): Promise<Head[]> {
    return this.database.rows<Head>(
      `UPDATE outbox SET locked_until = now() + make_interval(secs => $1) FROM streams
       WHERE name = stream AND id IN (
         SELECT id FROM outbox WHERE id IN (SELECT min(id) FROM outbox GROUP BY origin, stream) AND locked_until < now()
         ORDER BY id LIMIT 16 FOR UPDATE SKIP LOCKED)
       RETURNING origin, stream, partitions`,
      [LOCK_SECONDS],
    );
  }

  /** The lock on an origin's oldest row covers those behind it, so they all go in one round. */
  async #relay({ origin, stream, partitions }: Head): Promise<void> {
    const rows = await this.database.rows<{ id: number; records: Buffer }>(
      `SELECT id, records FROM (
         SELECT id, records, sum(length(records)) OVER (ORDER BY id) - length(records) AS bytes_before
         FROM outbox WHERE origin = $1 AND stream = $2 ORDER BY id LIMIT $3) oldest
       WHERE bytes_before < $4 ORDER BY id`,
      [origin, stream, ROUND.rows, ROUND.bytes],
    );
    const writer = this.eventLog.sharedWriter(stream);
    // Records with no key stay together, which keeps their order.
    const keyless = Number(origin.split('/')[1]) % partitions;
    const appends = rows
      .flatMap(({ records }) => unpackRecords(records))
      .map((record) => writer.append(record.key ? partitionForKey(record.key, partitions) : keyless, record));
    await Promise.all(new Set(appends));
    await this.database.rows('DELETE FROM outbox WHERE id = ANY($1)', [rows.map(({ id }) => id)]);
  }
}
