import { groupBy, must, Wakeup } from '#core/base';
import type { LogPosition, RecordReader, Slice } from '#core/events';
import { bytesToFetchAfter, fetchFrom, sliceOf } from './fetching.js';
import type { KafkaLink } from './kafka-link.js';
import { FETCH_BYTES } from './protocol.js';
import { cutBatchLength } from './record-batch.js';
import { topicOf } from './topics.js';

interface Cursor {
  readonly partition: number;
  offset: number;
  /** This is the size of the batch in which the last reply broke off. */
  cutBytes: number;
  fetching: boolean;
}

/** Reads chosen partitions from their leaders. It joins no Kafka group, since leases decide who reads. */
export class LogReader implements RecordReader {
  readonly #streams: { stream: string; link: KafkaLink; cursors: Cursor[] }[];
  readonly #arrived = new Wakeup();
  #ready: Slice[] = [];
  #failure: Error | undefined;
  #bytes = FETCH_BYTES.partition;

  /** A long poll holds up its connection, so each stream gets a link of its own. */
  constructor(newLink: () => KafkaLink, from: readonly LogPosition[]) {
    this.#streams = [...groupBy(from, ({ stream }) => stream)].map(([stream, positions]) => ({
      stream,
      link: newLink(),
      cursors: positions.map(({ partition, offset }) => ({ partition, offset, cutBytes: 0, fetching: false })),
    }));
  }

  async read(bytes = FETCH_BYTES.partition): Promise<Slice[]> {
    this.#bytes = bytes;
    if (this.#ready.length === 0) {
      for (const { stream, link, cursors } of this.#streams) await this.#fetchIdle(stream, link, cursors);
      await this.#arrived.wait(Infinity);
    }
    const failure = this.#failure;
    this.#failure = undefined;
    if (failure) throw failure;
    return this.#ready.splice(0);
  }

  close(): void {
    for (const { link } of this.#streams) link.close();
  }

  /** Each leader is polled apart, so that a quiet one does not delay a busy one. */
  async #fetchIdle(stream: string, link: KafkaLink, cursors: readonly Cursor[]): Promise<void> {
    const leaders = await link.use((session) => session.leaders(topicOf(stream)));
    const idle = cursors.filter(({ fetching }) => !fetching);
    for (const [node, led] of groupBy(idle, ({ partition }) => leaders[partition])) {
      for (const cursor of led) cursor.fetching = true;
      void this.#fetch(stream, link, node, led)
        .catch((error: Error) => (this.#failure = error))
        .finally(() => {
          for (const cursor of led) cursor.fetching = false;
          this.#arrived.notify();
        });
    }
  }

  async #fetch(stream: string, link: KafkaLink, node: number | undefined, cursors: Cursor[]): Promise<void> {
    const asked = cursors.map((cursor) => ({ ...cursor, maxBytes: bytesToFetchAfter(cursor.cutBytes, this.#bytes) }));
    for (const reply of await fetchFrom(link, node, stream, asked)) {
      const cursor = must(
        cursors.find(({ partition }) => partition === reply.partition),
        'Kafka answers for what was asked',
      );
      const from = { stream, partition: cursor.partition, offset: cursor.offset };
      const slice = await sliceOf(link, reply, from, { ownsReply: cursors.length === 1 });
      cursor.cutBytes = cutBatchLength(reply.batches);
      if (slice.nextOffset === cursor.offset) continue;
      cursor.offset = slice.nextOffset;
      this.#ready.push(slice);
    }
  }
}
