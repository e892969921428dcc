import { Injectable } from '@nestjs/common';
import { TidegateError } from '#core/base';
import type { NewRecord } from '#core/events';
import { EventLog, packRecords, partitionForKey, unpackRecords } from '#platform/kafka';
import type { Sql } from '#platform/postgres';
import { Outbox } from './outbox.js';
import type { Delivery, Sender } from './sender.js';

interface StreamTarget {
  readonly partitions: number;
}

/** The way from a Postgres transaction into Kafka. Readers drop its repeats by their origin and sequence. */
@Injectable()
export class StreamSender implements Sender<StreamTarget> {
  readonly kind = 'stream';
  readonly lockMs = 10_000;
  readonly queuesAtOnce = 16;
  readonly batchesATry = 1000;

  constructor(
    private readonly outbox: Outbox,
    private readonly eventLog: EventLog,
  ) {
    outbox.serve(this);
  }

  async add(sql: Sql, origin: string, stream: string, records: Iterable<NewRecord>, items: number): Promise<void> {
    const [target] = await sql.rows<StreamTarget>('SELECT partitions FROM streams WHERE name = $1', [stream]);
    if (!target) {
      const remedy = 'Create a stream or a definition of that name.';
      throw new TidegateError('stream.not_found', `Cannot emit to "${stream}".`, remedy);
    }
    const payload = packRecords(records);
    await this.outbox.add(sql, { kind: this.kind, origin, stream, destination: stream, target, payload, items });
  }

  async send({ origin, destination, target: { partitions }, payloads }: Delivery<StreamTarget>): Promise<void> {
    const writer = this.eventLog.sharedWriter(destination);
    // Records with no key stay together, which keeps their order.
    const task = Number(origin.split('/')[1]);
    const appends = new Set<Promise<void>>();
    for (const payload of payloads) {
      for (const cursor = unpackRecords(payload); cursor.advance();) {
        appends.add(writer.append(partitionForKey(cursor.current.key, partitions, task), cursor.current));
      }
    }
    await Promise.all(appends);
  }
}
