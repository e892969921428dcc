// Kafka's record batch, format 2: https://kafka.apache.org/documentation/#recordbatch
import { gunzipSync } from 'node:zlib';
import { crc32c } from '@node-rs/crc32';
import { newerFormat } from '#core/base';
import {
  ByteWriter,
  EventCursor,
  int64At,
  RecordCursor,
  unknownFormatOf,
  varintSize,
  type LogPosition,
  type LogRecord,
  type NewRecord,
  type RecordBatch,
  type Slice,
} from '#core/events';

const AT = {
  length: 8,
  leaderEpoch: 12,
  magic: 16,
  crc: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  firstTimestamp: 27,
  maxTimestamp: 35,
  producerId: 43,
  producerEpoch: 51,
  baseSequence: 53,
  count: 57,
  records: 61,
} as const;
const FLAG = { compression: 0b111, appendTime: 0b1000, control: 0b10_0000 } as const;
const COMPRESSIONS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'];
const BLANK_HEADER = Buffer.alloc(AT.records);

/** Lets the broker drop a batch that it already has, and refuse one that is out of turn. */
export interface ProducerStamp {
  readonly id: number;
  readonly epoch: number;
  readonly sequence: number;
}

/** Copies each record straight into the bytes that will be sent. */
export class BatchBuilder {
  count = 0;
  readonly #writer = new ByteWriter(16 * 1024).raw(BLANK_HEADER);

  get bytes(): number {
    return this.#writer.length;
  }

  add(record: NewRecord): void {
    if (record instanceof EventCursor) return record.writeTo(this.#begin(record.size));
    const { key, headers, body } = record;
    const size = varintSize(key?.length ?? -1) + (key?.length ?? 0) + varintSize(body.length) + body.length;
    this.#begin(size + headers.length)
      .varBytes(key)
      .varBytes(body)
      .raw(headers);
  }

  /** `size` is that of the key, the body and the headers, with their lengths. */
  #begin(size: number): ByteWriter {
    // No attributes and no time of its own: the broker stamps the batch.
    return this.#writer
      .varint(2 + varintSize(this.count) + size)
      .int8(0)
      .int8(0)
      .varint(this.count++);
  }

  finish(producer: ProducerStamp, timeMs: number): Buffer {
    const batch = this.#writer.finish();
    batch.writeInt32BE(batch.length - AT.leaderEpoch, AT.length);
    batch.writeInt32BE(-1, AT.leaderEpoch);
    batch.writeInt8(2, AT.magic);
    batch.writeInt32BE(this.count - 1, AT.lastOffsetDelta);
    batch.writeBigInt64BE(BigInt(timeMs), AT.firstTimestamp);
    batch.writeBigInt64BE(BigInt(timeMs), AT.maxTimestamp);
    batch.writeBigInt64BE(BigInt(producer.id), AT.producerId);
    batch.writeInt16BE(producer.epoch, AT.producerEpoch);
    batch.writeInt32BE(producer.sequence, AT.baseSequence);
    batch.writeInt32BE(this.count, AT.count);
    batch.writeUInt32BE(crc32c(batch.subarray(AT.attributes)), AT.crc);
    return batch;
  }
}

/** The records from `from` on, in the batches that begin before `until`. A fetch may begin earlier, and end in half a batch. */
export function decodeBatches(bytes: Buffer, from: LogPosition, until = Infinity): Slice {
  const batches: RecordBatch[] = [];
  let nextOffset = from.offset;
  for (let start = 0; start + AT.records <= bytes.length && nextOffset < until;) {
    const end = start + AT.leaderEpoch + bytes.readInt32BE(start + AT.length);
    if (end > bytes.length) break;
    nextOffset = Math.max(nextOffset, openBatch(bytes, start, end, from, batches));
    start = end;
  }
  return new FetchedSlice(from, batches, nextOffset, bytes.length);
}

/** A getter in an object literal would do, but V8 keeps what that refers to until it collects the whole heap. */
class FetchedSlice implements Slice {
  readonly stream: string;
  readonly partition: number;
  readonly #offset: number;
  #records: LogRecord[] | undefined;

  constructor(
    from: LogPosition,
    readonly batches: readonly RecordBatch[],
    readonly nextOffset: number,
    readonly bytes: number,
  ) {
    this.stream = from.stream;
    this.partition = from.partition;
    this.#offset = from.offset;
  }

  get records(): LogRecord[] {
    const { batches, stream, partition } = this;
    return (this.#records ??= new RecordCursor(batches, { stream, partition, offset: this.#offset }).toRecords());
  }
}

/** The whole length of the batch in which the fetched bytes break off, or 0 if they do not tell. */
export function cutBatchLength(bytes: Buffer): number {
  for (let start = 0; start + AT.records <= bytes.length;) {
    const length = AT.leaderEpoch + bytes.readInt32BE(start + AT.length);
    if ((start += length) > bytes.length) return length;
  }
  return 0;
}

/** Returns the offset after the batch. */
function openBatch(bytes: Buffer, start: number, end: number, from: LogPosition, batches: RecordBatch[]): number {
  const baseOffset = int64At(bytes, start);
  if (end - start < AT.records || bytes[start + AT.magic] !== 2)
    throw batchFault(from, baseOffset, 'is not in record format 2');
  if (bytes.readUInt32BE(start + AT.crc) !== crc32c(bytes.subarray(start + AT.attributes, end)))
    throw batchFault(from, baseOffset, 'fails its checksum');

  const attributes = bytes.readInt16BE(start + AT.attributes);
  const nextOffset = baseOffset + bytes.readInt32BE(start + AT.lastOffsetDelta) + 1;
  if (attributes & FLAG.control) return nextOffset;

  const compression = COMPRESSIONS[attributes & FLAG.compression];
  if (compression !== 'none' && compression !== 'gzip')
    throw batchFault(from, baseOffset, `uses ${compression}, and only gzip is read`);
  const packed = bytes.subarray(start + AT.records, end);
  const hasAppendTime = (attributes & FLAG.appendTime) !== 0;
  const baseTimeMs = int64At(bytes, start + (hasAppendTime ? AT.maxTimestamp : AT.firstTimestamp));
  const records = compression === 'gzip' ? gunzipSync(packed) : packed;
  const opened = { records, baseOffset, baseTimeMs, hasAppendTime };
  // One process writes a batch, so its first record speaks for all.
  const { stream, partition } = from;
  const first = new RecordCursor([opened], { stream, partition, offset: baseOffset });
  const format = first.advance() ? unknownFormatOf(first.current) : undefined;
  if (format !== undefined) throw newerFormat(`The record at offset ${baseOffset} of ${stream}/${partition}`, format);
  batches.push(opened);
  return nextOffset;
}

const batchFault = ({ stream, partition }: LogPosition, offset: number, what: string) =>
  new Error(`The batch at offset ${offset} of ${stream}/${partition} ${what}.`);

/** Records as one batch that belongs to no producer, to keep them outside Kafka. */
export function packRecords(records: Iterable<NewRecord>): Buffer {
  const batch = new BatchBuilder();
  for (const record of records) batch.add(record);
  return batch.finish({ id: -1, epoch: -1, sequence: -1 }, 0);
}

export function unpackRecords(packed: Buffer): RecordCursor {
  const start = { stream: 'packed records', partition: 0, offset: 0 };
  return new RecordCursor(decodeBatches(packed, start).batches, start);
}
