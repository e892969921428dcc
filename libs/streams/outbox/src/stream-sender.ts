import { Injectable, type OnApplicationBootstrap, type OnApplicationShutdown } from '@nestjs/common';
import { withinMs } from '#core/base';
import { EventLog, partitionForKey, unpackRecords } from '#platform/kafka';
import { Database } from '#platform/postgres';
import { Chores } from '#platform/service';

export const OUTBOX_CHANNEL = 'outbox';
const LOCK_SECONDS = 10;
const LAST_ROUND_MS = 2000;
const ROUND = { rows: 1000, bytes: 2 * 1024 * 1024 };
const MOST_BYTES_IN_HAND = 32 * 1024 * 1024;

export interface OutboxRow {
  readonly id: number;
  readonly records: Buffer;
}

/** The oldest row of one origin for one stream. */
interface Head {
  readonly origin: string;
  readonly stream: string;
  readonly partitions: number;
}

/** Moves the outbox to Kafka: at least once, and each origin's batches in order. Every worker runs one. */
@Injectable()
export class OutboxRelay implements OnApplicationBootstrap, OnApplicationShutdown {
  /** What this process has just stored, by row. Reading it back would cost more than all else that relaying does. */
  readonly #inHand = new Map<number, Buffer>();
  #wake: (() => void) | undefined;
  #lastRound: Promise<boolean> | undefined;

  constructor(
    private readonly database: Database,
    private readonly eventLog: EventLog,
    private readonly chores: Chores,
  ) {}

  onApplicationBootstrap(): void {
    this.#wake = this.chores.repeat({
      purpose: 'move the outbox to Kafka',
      channel: OUTBOX_CHANNEL,
      // The time limit finds rows whose relay has died.
      everyMs: LOCK_SECONDS * 1000,
      round: () => (this.#lastRound = this.#round()),
    });
  }

  /** The tasks have ended by now, and what they stored last must not wait for another relay's time limit. */
  async onApplicationShutdown(): Promise<void> {
    await withinMs(LAST_ROUND_MS, Promise.allSettled([this.#lastRound]));
    await this.database.notify(OUTBOX_CHANNEL).catch(() => {});
  }

  /** For rows that are committed, in place of a `NOTIFY` that any relay might answer. */
  handOver(rows: readonly OutboxRow[]): void {
    const bytes = [...this.#inHand.values()].reduce((sum, { length }) => sum + length, 0);
    if (bytes > MOST_BYTES_IN_HAND || this.#inHand.size > ROUND.rows) this.#inHand.clear();
    for (const { id, records } of rows) this.#inHand.set(id, records);
    this.#wake?.();
  }

  async #round(): Promise<boolean> {
    const known = [...this.#inHand.keys()];
    const heads = await this.#lockHeads();
    // Another relay has them, or the rows before them.
    if (heads.length === 0) for (const id of known) this.#inHand.delete(id);
    await Promise.all(heads.map((head) => this.#relay(head)));
    return heads.length > 0;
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
    const inHand = new Map(this.#inHand);
    const rows = await this.database.rows<{ id: number; records: Buffer | null }>(
      `SELECT id, CASE WHEN id <> ALL($5) THEN records END AS records FROM (
         SELECT id, records, sum(length(records)) OVER (ORDER BY id) - length(records) AS bytes_before
         FROM outbox WHERE origin = $1 AND stream = $2 ORDER BY id LIMIT $3) oldest
       WHERE bytes_before < $4 ORDER BY id`,
      [origin, stream, ROUND.rows, ROUND.bytes, [...inHand.keys()]],
    );
    const writer = this.eventLog.sharedWriter(stream);
    // Records with no key stay together, which keeps their order.
    const keyless = Number(origin.split('/')[1]) % partitions;
    const appends = new Set<Promise<void>>();
    for (const { id, records } of rows) {
      this.#inHand.delete(id);
      for (const cursor = unpackRecords(records ?? inHand.get(id)!); cursor.advance();) {
        const { key } = cursor.current;
        appends.add(writer.append(key ? partitionForKey(key, partitions) : keyless, cursor.current));
      }
    }
    await Promise.all(appends);
    await this.database.rows('DELETE FROM outbox WHERE id = ANY($1)', [rows.map(({ id }) => id)]);
  }
}
