import { itemAt, TidegateError } from '#core/base';
import type { LogPosition, Slice } from '#core/events';
import { bytesToFetchAfter, fetchFrom, LEEWAY, sliceOf } from './fetching.js';
import type { KafkaLink } from './kafka-link.js';
import { FETCH_BYTES } from './protocol.js';
import { cutBatchLength } from './record-batch.js';
import { topicOf } from './topics.js';

/** One partition's events from `offset` up to `end`, which the log has reached. */
export interface LogRange extends LogPosition {
  readonly end: number;
}

/** Fetches from an offset that the log has passed. */
export async function fetchHeld(link: KafkaLink, from: LogPosition, maxBytes: number, until?: number) {
  const { stream, partition, offset } = from;
  const leaders = await link.use((session) => session.leaders(topicOf(stream)));
  const reply = itemAt(await fetchFrom(link, leaders[partition], stream, [{ partition, offset, maxBytes }]), 0);
  const slice = await sliceOf(link, reply, from, { ownsReply: true, until });
  // A broker that has only just become the leader may not show them yet. Ending here would pass for the range's end.
  if (!slice.gap && slice.nextOffset === offset)
    throw new TidegateError('kafka.unavailable', `Kafka does not give offset ${offset} of ${stream}/${partition}.`);
  return { slice, batches: reply.batches };
}

/** It waits for no new event, so many ranges can share a link. Each slice is fetched while the one before it is used. */
export async function* slicesIn(
  link: KafkaLink,
  range: LogRange,
  bytes = FETCH_BYTES.partition,
): AsyncGenerator<Slice> {
  const { stream, partition, end } = range;
  let maxBytes = Math.ceil(bytes);

  async function fetchAt(offset: number): Promise<Slice> {
    const { slice, batches } = await fetchHeld(link, { stream, partition, offset }, maxBytes, end);
    const bytesLeft = ((end - slice.nextOffset) * slice.bytes) / Math.max(1, slice.nextOffset - offset);
    maxBytes = Math.ceil(Math.min(Math.max(1, bytesLeft * LEEWAY), bytesToFetchAfter(cutBatchLength(batches), bytes)));
    return slice;
  }

  function begin(offset: number): Promise<Slice> | undefined {
    if (offset >= end) return undefined;
    // The first failure may only mean that the broker has closed an idle connection.
    const slice = fetchAt(offset).catch(() => fetchAt(offset));
    slice.catch(() => {});
    return slice;
  }

  for (let coming = begin(range.offset); coming;) {
    const slice = await coming;
    const isPastTheLog = slice.gap && slice.gap.logEnd < end;
    coming = isPastTheLog ? undefined : begin(slice.nextOffset);
    yield slice;
  }
}
