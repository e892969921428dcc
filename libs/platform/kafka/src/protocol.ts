// The two requests that carry record batches: https://kafka.apache.org/protocol#protocol_messages
import { ByteReader, ByteWriter } from '#core/events';

export interface Call<Reply> {
  readonly api: { readonly apiName: string; readonly apiKey: number; readonly apiVersion: number };
  /** Several parts are sent one after another, and none is copied. */
  readonly request: Buffer | readonly Buffer[];
  decode(reply: Buffer): Reply;
}

export const ERROR = {
  none: 0,
  offsetOutOfRange: 1,
  messageTooLarge: 10,
  batchTooLarge: 18,
  topicExists: 36,
  outOfOrderSequence: 45,
  duplicateSequence: 46,
  invalidProducerEpoch: 47,
  unknownProducerId: 59,
  invalidRecord: 87,
} as const;

const ALL_REPLICAS = -1;
const REPLICATION_TIMEOUT_MS = 8000;

export interface Produced {
  readonly partition: number;
  readonly errorCode: number;
}

export function produce(topic: string, batches: readonly { partition: number; bytes: Buffer }[]): Call<Produced[]> {
  const head = new ByteWriter().int16(-1).int16(ALL_REPLICAS).int32(REPLICATION_TIMEOUT_MS).int32(1).string(topic);
  const parts = batches.flatMap(({ partition, bytes }) => [
    new ByteWriter(8).int32(partition).int32(bytes.length).finish(),
    bytes,
  ]);
  return {
    api: { apiName: 'Produce', apiKey: 0, apiVersion: 7 },
    request: [head.int32(batches.length).finish(), ...parts],
    decode: (bytes) =>
      readPartitions(new ByteReader(bytes), (reply) => {
        const result = { partition: reply.int32(), errorCode: reply.int16() };
        reply.skip(24); // base offset, append time, log start
        return result;
      }),
  };
}

export interface Fetched extends Produced {
  readonly batches: Buffer;
  /** How far the partition can be read. */
  readonly highWatermark: number;
}

/** With its framing, one partition's reply still fits a buffer of 1 MB. */
export const FETCH_BYTES = { partition: 1023 * 1024, reply: 8 * 1024 * 1024 };

export function fetch(
  topic: string,
  from: readonly { partition: number; offset: number; maxBytes?: number }[],
  maxWaitMs: number,
): Call<Fetched[]> {
  const request = new ByteWriter();
  request.int32(-1).int32(maxWaitMs).int32(1).int32(FETCH_BYTES.reply).int8(0).int32(1).string(topic);
  request.array(from, ({ partition, offset, maxBytes = FETCH_BYTES.partition }) =>
    request.int32(partition).int64(offset).int64(-1).int32(maxBytes),
  );
  return {
    api: { apiName: 'Fetch', apiKey: 1, apiVersion: 6 },
    request: request.finish(),
    decode: (bytes) =>
      // The reply begins with the throttle time.
      readPartitions(new ByteReader(bytes, 4), (reply) => {
        const result = { partition: reply.int32(), errorCode: reply.int16(), highWatermark: reply.int64() };
        reply.skip(16); // last stable offset, log start
        reply.array(() => reply.skip(16)); // aborted transactions
        return { ...result, batches: reply.raw(Math.max(0, reply.int32())) };
      }),
  };
}

function readPartitions<Result>(reply: ByteReader, read: (reply: ByteReader) => Result): Result[] {
  const topics = reply.array(() => {
    reply.string();
    return reply.array(() => read(reply));
  });
  return topics.flat();
}
