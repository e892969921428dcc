import type { NewRecord } from '#core/events';
import type { LogWriter } from '#platform/kafka';
import type { Outcome, Tally } from './tally.js';

interface Batch {
  readonly stored: Promise<void>;
  events: number;
  bytes: number;
}

export const bytesOf = ({ key, headers, body }: NewRecord): number => (key?.length ?? 0) + headers.length + body.length;

/** Appends to one stream. It waits once for each of Kafka's batches, however many senders share it. */
export class CountingWriter {
  /** The newest of each partition. */
  readonly #batches: (Batch | undefined)[] = [];

  constructor(
    readonly log: LogWriter,
    private readonly tally: Tally,
  ) {}

  append(partition: number, record: NewRecord, bytes: number): Promise<void> {
    const stored = this.log.append(partition, record);
    let batch = this.#batches[partition];
    if (batch?.stored !== stored) this.#batches[partition] = batch = this.#begin(stored);
    batch.events++;
    batch.bytes += bytes;
    this.tally.pending++;
    this.tally.pendingBytes += bytes;
    return stored;
  }

  #begin(stored: Promise<void>): Batch {
    const batch = { stored, events: 0, bytes: 0 };
    const endAs = (outcome: Outcome) => () => {
      this.tally.pending -= batch.events;
      this.tally.pendingBytes -= batch.bytes;
      this.tally.ended[outcome] += batch.events;
    };
    stored.then(endAs('stored'), endAs('unavailable'));
    return batch;
  }
}
