import { Injectable } from '@nestjs/common';
import { TidegateError } from '#core/base';
import { EventCursor, giveBack, type EventList, type NewRecord, type Origin } from '#core/events';
import { EventLog, packRecords, partitionForKey, partitionForKeyAt, unpackRecords } from '#platform/kafka';
import type { Sql } from '#platform/postgres';
import { Outbox } from './outbox.js';
import type { Delivery, Sender } from './sender.js';

interface StreamTarget {
  readonly partitions: number;
}

/** A payload that begins with this is one of Kafka's batches, whose records have their sequences already. */
const WHOLE_RECORDS = 0;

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

  /** Waits while this process has stored more than Kafka has taken. */
  room(bytes: number): Promise<void> {
    return this.outbox.room(this.kind, bytes);
  }

  /** The events get the sequences from `first` on. */
  addEvents(sql: Sql, first: Origin, stream: string, events: EventList): Promise<void> {
    return this.#add(sql, first.origin, stream, events.numberedFrom(first.sequence), events.count);
  }

  addRecords(sql: Sql, origin: string, stream: string, records: readonly NewRecord[]): Promise<void> {
    return this.#add(sql, origin, stream, packRecords(records), records.length);
  }

  async #add(sql: Sql, origin: string, stream: string, payload: Buffer, items: number): Promise<void> {
    const [target] = await sql.rows<StreamTarget>('SELECT partitions FROM streams WHERE name = $1', [stream]);
    if (!target) {
      const remedy = 'Create a stream or a definition of that name.';
      throw new TidegateError('stream.not_found', `Cannot emit to "${stream}".`, remedy);
    }
    await this.outbox.add(sql, { kind: this.kind, origin, stream, destination: stream, target, payload, items });
  }

  async send({ origin, destination, target: { partitions }, payloads }: Delivery<StreamTarget>): Promise<void> {
    const writer = this.eventLog.sharedWriter(destination);
    // Records with no key stay together, which keeps their order.
    const task = Number(origin.split('/')[1]);
    const appends = new Set<Promise<void>>();
    for (const payload of payloads) {
      if (payload[0] === WHOLE_RECORDS) {
        for (const record of unpackRecords(payload).toRecords())
          appends.add(writer.append(partitionForKey(record.key, partitions, task), record));
        continue;
      }
      let last: Promise<void> | undefined;
      for (const event = new EventCursor(payload, origin); event.advance();) {
        const { source, keyAt, keyEnd } = event;
        const partition = keyAt < 0 ? task % partitions : partitionForKeyAt(source.buffer, keyAt, keyEnd, partitions);
        const stored = writer.append(partition, event);
        if (stored !== last) appends.add((last = stored));
      }
      giveBack(payload);
    }
    await Promise.all(appends);
  }
}
