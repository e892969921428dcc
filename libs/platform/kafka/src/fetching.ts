import { itemAt } from '#core/base';
import { giveBack, type LogPosition, type Slice } from '#core/events';
import { DEADLINE_MS, type KafkaLink } from './kafka-link.js';
import { brokerError } from './kafkajs-internals.js';
import { ERROR, fetch, type Fetched } from './protocol.js';
import { decodeBatches } from './record-batch.js';
import { offsetsAt, topicOf, type StartPoint } from './topics.js';

const LONG_POLL_MS = 5000;

/** Fetches partitions that one node leads. The only fault that a reply can have is an offset out of range. */
export function fetchFrom(
  link: KafkaLink,
  node: number | undefined,
  stream: string,
  cursors: Parameters<typeof fetch>[1],
): Promise<Fetched[]> {
  return link.use(async (session) => {
    const replies = await session.send(node, fetch(topicOf(stream), cursors, LONG_POLL_MS));
    const failed = replies.find(({ errorCode }) => errorCode !== ERROR.none && errorCode !== ERROR.offsetOutOfRange);
    if (failed) throw brokerError(failed.errorCode);
    return replies;
  }, LONG_POLL_MS + DEADLINE_MS);
}

/** This allows for batches to come that are a little longer than those seen. */
export const LEEWAY = 1.03;

/** Kafka fills a reply with the start of a batch that must then be fetched again, so large ones are asked for whole. */
export function bytesToFetchAfter(cutBytes: number, usual: number): number {
  const next = cutBytes * LEEWAY;
  return Math.floor(next > usual / 16 ? Math.max(1, Math.floor(usual / next)) * next : usual);
}

/** Only a slice that `ownsReply` can be released, since the partitions of one reply share a buffer. */
export async function sliceOf(
  link: KafkaLink,
  { errorCode, batches, highWatermark }: Fetched,
  from: LogPosition,
  { ownsReply, until }: { ownsReply: boolean; until?: number },
): Promise<Slice> {
  if (errorCode !== ERROR.none) return sliceOutOfRange(link, from);
  const slice = decodeBatches(batches, from, until);
  const isBehind = slice.nextOffset < highWatermark;
  return Object.assign(slice, { isBehind, logEnd: highWatermark }, ownsReply && { release: () => giveBack(batches) });
}

async function sliceOutOfRange(link: KafkaLink, from: LogPosition): Promise<Slice> {
  const { stream, partition, offset } = from;
  const offsetAt = async (point: StartPoint) =>
    itemAt(await link.use((session) => offsetsAt(session, stream, point)), partition);
  const logStart = await offsetAt('earliest');
  const logEnd = await offsetAt('latest');
  const empty = { stream, partition, bytes: 0, batches: [], records: [] };
  // A broker that has only just become the leader can refuse an offset that it holds.
  if (offset >= logStart && offset <= logEnd) return { ...empty, nextOffset: offset };
  return { ...empty, nextOffset: logStart, gap: { ...from, resumedAt: logStart, logEnd } };
}
