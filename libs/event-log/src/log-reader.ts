import type { LogPosition, RecordReader, Slice } from '#events';
import { groupBy } from '#foundation';
import { Wakeup } from '#pacing';
import { DEADLINE_MS, type KafkaLink } from './kafka-link.js';
import { brokerError } from './kafkajs-internals.js';
import { ERROR, fetch, FETCH_BYTES, type Fetched } from './protocol.js';
import { cutBatchLength, decodeBatches } from './record-batch.js';
import { SpareBuffers } from './spare-buffers.js';
import { offsetsAt, topicOf } from './topics.js';

const LONG_POLL_MS = 5000;

interface Cursor {
  readonly partition: number;
  offset: number;
  maxBytes?: number;
  fetching: boolean;
}

/** Reads chosen partitions from their leaders. It joins no Kafka group, since leases decide who reads. */
export class LogReader implements RecordReader {
  readonly #streams: { stream: string; link: KafkaLink; cursors: Cursor[] }[];
  readonly #arrived = new Wakeup();
  readonly #buffers = new SpareBuffers();
  #ready: Slice[] = [];
  #failure: Error | undefined;

  /** A long poll holds up its connection, so each stream gets a link of its own. */
  constructor(newLink: () => KafkaLink, from: readonly LogPosition[]) {
    this.#streams = [...groupBy(from, ({ stream }) => stream)].map(([stream, positions]) => ({
      stream,
      link: newLink(),
      cursors: positions.map(({ partition, offset }) => ({ partition, offset, fetching: false })),
    }));
  }

  async read(): Promise<Slice[]> {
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
    const replies = await link.use(async (session) => {
      const replies = await session.send(node, fetch(topicOf(stream), cursors, LONG_POLL_MS));
      const failed = replies.find(({ errorCode }) => errorCode !== ERROR.none && errorCode !== ERROR.offsetOutOfRange);
      if (failed) throw brokerError(failed.errorCode);
      return replies;
    }, LONG_POLL_MS + DEADLINE_MS);
    for (const reply of replies) {
      const cursor = cursors.find(({ partition }) => partition === reply.partition)!;
      const from = { stream, partition: cursor.partition, offset: cursor.offset };
      const slice = reply.errorCode === ERROR.none ? this.#sliceOf(reply, from) : await sliceOutOfRange(link, from);
      cursor.maxBytes = bytesToFetchAfter(reply);
      if (slice.nextOffset === cursor.offset) continue;
      cursor.offset = slice.nextOffset;
      this.#ready.push(slice);
    }
  }

  #sliceOf({ batches }: Fetched, from: LogPosition): Slice {
    const { bytes, release } = this.#buffers.hold(batches);
    return Object.assign(decodeBatches(bytes, from), { release });
  }
}

/** Kafka fills a reply with the start of a batch that must then be fetched again. Among large batches that is half of it. */
function bytesToFetchAfter({ batches }: Fetched): number {
  const [usual, next] = [FETCH_BYTES.partition, cutBatchLength(batches)];
  return next > usual / 2 ? Math.min(usual, next + usual / 8) : usual;
}

async function sliceOutOfRange(link: KafkaLink, from: LogPosition): Promise<Slice> {
  const { stream, partition, offset } = from;
  const logStart = (await link.use((session) => offsetsAt(session, stream, 'earliest')))[partition]!;
  const logEnd = (await link.use((session) => offsetsAt(session, stream, 'latest')))[partition]!;
  const empty = { stream, partition, bytes: 0, batches: [], records: [] };
  // A broker that has only just become the leader can refuse an offset that it holds.
  if (offset >= logStart && offset <= logEnd) return { ...empty, nextOffset: offset };
  return { ...empty, nextOffset: logStart, gap: { ...from, resumedAt: logStart, logEnd } };
}
