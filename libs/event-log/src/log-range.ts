import type { LogPosition, Slice } from '#events';
import { bytesToFetchAfter, fetchFrom, LEEWAY, sliceOf } from './fetching.js';
import type { KafkaLink } from './kafka-link.js';
import { FETCH_BYTES } from './protocol.js';
import { topicOf } from './topics.js';

/** One partition's events from `offset` up to `end`, which the log has reached. */
export interface LogRange extends LogPosition {
  readonly end: number;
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
    const leaders = await link.use((session) => session.leaders(topicOf(stream)));
    const [reply] = await fetchFrom(link, leaders[partition], stream, [{ partition, offset, maxBytes }]);
    const slice = await sliceOf(link, reply!, { stream, partition, offset }, { ownsReply: true, until: end });
    const bytesLeft = ((end - slice.nextOffset) * slice.bytes) / Math.max(1, slice.nextOffset - offset);
    maxBytes = Math.ceil(Math.min(Math.max(1, bytesLeft * LEEWAY), bytesToFetchAfter(reply!, bytes)));
    return slice;
  }

  function begin(offset: number): Promise<Slice> | undefined {
    if (offset >= end) return undefined;
    // The first failure may only mean that the broker has closed an idle connection.
    const slice = fetchAt(offset).catch(() => fetchAt(offset));
    slice.catch(() => {});
    return slice;
  }

  for (let offset = range.offset, coming = begin(offset); coming;) {
    const slice = await coming;
    coming = slice.nextOffset > offset ? begin((offset = slice.nextOffset)) : undefined;
    yield slice;
  }
}
