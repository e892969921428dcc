import { itemAt, must } from '#core/base';
import { giveBack, type NewRecord } from '#core/events';
import { BatchBuilder } from './record-batch.js';

/** With one more record of a usual size, it still fits a buffer of 512 KB. */
const FULL_BATCH_BYTES = 504 * 1024;
const MAX_EPOCH = 0x7fff;

class Batch {
  readonly builder = new BatchBuilder();
  readonly createdAtMs = performance.now();
  /** It is set once the batch is sent. After an unknown outcome the same bytes go again, so the broker can tell a repeat. */
  sealed: Buffer | undefined;
  resolve!: () => void;
  reject!: (error: unknown) => void;
  readonly stored = new Promise<void>((resolve, reject) => Object.assign(this, { resolve, reject }));
}

/** One partition's unacknowledged batches, and its idempotent producer. Only the oldest batch is ever in flight. */
export class PartitionQueue {
  bytes = 0;
  readonly #batches: Batch[] = [];
  #producer: { id: number; epoch: number; sequence: number } | undefined;

  constructor(readonly partition: number) {}

  get waitingSinceMs(): number | undefined {
    return this.#batches[0]?.createdAtMs;
  }

  add(record: NewRecord): Promise<void> {
    let batch = this.#batches.at(-1);
    if (!batch || batch.sealed || batch.builder.bytes >= FULL_BATCH_BYTES) {
      this.#batches.push((batch = new Batch()));
      this.bytes += batch.builder.bytes;
    }
    this.bytes -= batch.builder.bytes;
    batch.builder.add(record);
    this.bytes += batch.builder.bytes;
    return batch.stored;
  }

  async oldest(newProducerId: () => Promise<number>): Promise<Buffer> {
    this.#producer ??= { id: await newProducerId(), epoch: 0, sequence: 0 };
    const batch = itemAt(this.#batches, 0);
    return (batch.sealed ??= batch.builder.finish(this.#producer, Date.now()));
  }

  acknowledge(): void {
    const batch = must(this.#batches.shift(), 'Kafka acknowledges only what was sent');
    const producer = must(this.#producer, 'a batch is sent under a producer');
    this.bytes -= batch.builder.bytes;
    producer.sequence = (producer.sequence + batch.builder.count) % 2 ** 31;
    giveBack(must(batch.sealed, 'what was sent is sealed'));
    // The next request leaves first, so that Kafka works while the callers answer their senders.
    setImmediate(batch.resolve);
  }

  /** Starts the sequence again under a new epoch, which also makes the broker refuse any straggler of the old one. */
  restartSequence(): void {
    const old = this.#producer;
    this.#producer = old && old.epoch < MAX_EPOCH ? { id: old.id, epoch: old.epoch + 1, sequence: 0 } : undefined;
    if (this.#batches[0]) this.#batches[0].sealed = undefined;
  }

  /** Later batches fail with the oldest: storing them would leave a hole in a sender's order. */
  failAll(error: unknown): void {
    for (const batch of this.#batches.splice(0)) batch.reject(error);
    this.bytes = 0;
    this.restartSequence();
  }
}
