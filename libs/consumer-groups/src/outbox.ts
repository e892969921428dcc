import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Database, type Sql } from '#database';
import { EventLog, packRecords, partitionForKey, unpackRecords, type LogWriter } from '#event-log';
import { emittedHeaders } from '#events';
import { errorText, groupBy, TidegateError, Wakeup } from '#foundation';
import type { Checkpoint, Lease } from '#processor-host';
import { Logger } from '#runtime';

const OUTBOX_CHANNEL = 'outbox';
const LOCK_SECONDS = 10;

/** Stores emitted events with their checkpoint, a row for each stream. */
export async function saveEmits(
  sql: Sql,
  lease: Lease,
  emits: Checkpoint['emits'],
  firstSequence: number,
): Promise<void> {
  if (emits.length === 0) return;
  const origin = `${lease.groupId}/${lease.task}`;
  const records = emits.map(({ stream, key, body, properties, backfill }, index) => {
    const headers = emittedHeaders({ origin, sequence: firstSequence + index }, backfill, properties);
    return { stream, key: key ?? Buffer.from(origin), headers, body };
  });
  for (const [stream, batch] of groupBy(records, ({ stream }) => stream)) {
    const stored = await sql.rows(
      'INSERT INTO outbox (origin, stream, records) SELECT $1, name, $3 FROM streams WHERE name = $2 RETURNING id',
      [origin, stream, packRecords(batch)],
    );
    if (stored.length === 0) {
      throw new TidegateError(
        'stream.not_found',
        `Cannot emit to "${stream}".`,
        `Run \`tidegate stream create ${stream}\`.`,
      );
    }
  }
  await sql.notify(OUTBOX_CHANNEL);
}

interface Row {
  readonly id: number;
  readonly stream: string;
  readonly partitions: number;
  readonly records: Buffer;
}

/** Moves the outbox to Kafka: at least once, and each origin's batches in order. Every worker runs one. */
@Injectable()
export class OutboxRelay implements OnApplicationBootstrap, OnModuleDestroy {
  readonly #writers = new Map<string, LogWriter>();
  readonly #news = new Wakeup();
  readonly #closed = new AbortController();

  constructor(
    private readonly database: Database,
    private readonly eventLog: EventLog,
    private readonly log: Logger,
  ) {}

  onApplicationBootstrap(): void {
    this.database.listen(OUTBOX_CHANNEL, { onNews: this.#news.notify, onListening: this.#news.notify });
    void this.#run();
  }

  onModuleDestroy(): void {
    this.#closed.abort();
    for (const writer of this.#writers.values()) writer.close();
  }

  async #run(): Promise<void> {
    const { signal } = this.#closed;
    while (!signal.aborted) {
      try {
        const rows = await this.#lockOldest();
        await Promise.all(rows.map((row) => this.#relay(row)));
        if (rows.length > 0) continue;
      } catch (error) {
        if (!signal.aborted) this.log.debug(`The outbox is waiting: ${errorText(error)}`);
      }
      // The time limit finds rows whose relay died with the lock.
      await this.#news.wait(LOCK_SECONDS * 1000, signal);
    }
  }

  #lockOldest(): Promise<Row[]> {
    return this.database.rows<Row>(
      `UPDATE outbox SET locked_until = now() + make_interval(secs => $1) FROM streams
       WHERE name = stream AND id IN (
         SELECT id FROM outbox WHERE id IN (SELECT min(id) FROM outbox GROUP BY origin, stream) AND locked_until < now()
         ORDER BY id LIMIT 16 FOR UPDATE SKIP LOCKED)
       RETURNING id, stream, partitions, records`,
      [LOCK_SECONDS],
    );
  }

  async #relay({ id, stream, partitions, records }: Row): Promise<void> {
    const writer = this.#writers.get(stream) ?? this.eventLog.writer(stream, { giveUpAfterMs: LOCK_SECONDS * 1000 });
    this.#writers.set(stream, writer);
    const appends = unpackRecords(records).map((record) =>
      writer.append(partitionForKey(record.key!, partitions), record),
    );
    await Promise.all(new Set(appends));
    await this.database.rows('DELETE FROM outbox WHERE id = $1', [id]);
  }
}
