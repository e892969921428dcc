import { Inject, Injectable } from '@nestjs/common';
import { TidegateError } from '#core/base';
import type { NewRecord } from '#core/events';
import { EventLog, MAX_RECORD_BYTES, partitionForKey } from '#platform/kafka';
import { Settings } from '#platform/settings';

/** Hands requests' records to Kafka, and bounds what waits for it. */
@Injectable()
export class Appender {
  #unstoredBytes = 0;
  #requests = 0;

  constructor(
    private readonly eventLog: EventLog,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  /** Called before a request is read, so that the refusal is quick and nothing of it is stored. */
  assertRoom(): void {
    if (this.#unstoredBytes <= this.settings.ingestionQueueBytes) return;
    throw new TidegateError(
      'queue.full',
      'The queue for Kafka is full, and nothing of this request was stored.',
      'Send it again shortly.',
    );
  }

  /** Resolves once Kafka has them all. `chosen` is for those with no key, since jobs count on a key's partition. */
  append(stream: string, partitions: number, records: readonly NewRecord[], chosen?: number): Promise<unknown> {
    const oversized = records.find((record) => bytesOf(record) > MAX_RECORD_BYTES);
    if (oversized) return Promise.reject(tooLarge(oversized));
    const writer = this.eventLog.sharedWriter(stream);
    // A request's events that have no key stay together, and so in order.
    const keyless = chosen ?? this.#requests++ % partitions;
    const batches = new Set<Promise<void>>();
    let bytes = 0;
    for (const record of records) {
      const { key } = record;
      batches.add(writer.append(key ? partitionForKey(key, partitions) : keyless, record));
      bytes += bytesOf(record);
    }
    this.#unstoredBytes += bytes;
    // Not awaited, which would keep the records alive for the garbage collector to copy.
    return Promise.all(batches).finally(() => (this.#unstoredBytes -= bytes));
  }
}

const bytesOf = ({ key, headers, body }: NewRecord) => (key?.length ?? 0) + headers.length + body.length;

/** A message within its own limit can grow, as when its key is part of its body, or its values become text. */
const tooLarge = (record: NewRecord) =>
  new TidegateError(
    'event.too_large',
    `With its key and properties, an event takes ${bytesOf(record)} bytes to store, and the limit is ${MAX_RECORD_BYTES}.`,
  );

export const recordKey = (key: string | undefined): Buffer | null => (key === undefined ? null : Buffer.from(key));
