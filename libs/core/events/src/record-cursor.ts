import { afterVarint, ByteWriter, varintAt, varintSize } from './bytes.js';
import type { LogPosition, LogRecord, RecordBatch } from './record.js';

const LONGEST_VARINT = 5;

/** This shows a record in its batch. A `Buffer` costs as much as reading a small event, so it has none until asked. */
export class RecordView implements LogRecord {
  static of({ stream, partition, offset, arrivalMs, key, body, headers }: LogRecord): RecordView {
    const keyEnd = key?.length ?? 0;
    const writer = new ByteWriter(keyEnd + body.length + headers.length + LONGEST_VARINT);
    const bytes = (key ? writer.raw(key) : writer).varBytes(body).raw(headers).finish();
    const bodyAt = keyEnd + varintSize(body.length);
    return new RecordView(
      stream,
      partition,
      offset,
      arrivalMs,
      bytes,
      key ? 0 : -1,
      keyEnd,
      bodyAt,
      bodyAt + body.length,
      bytes.length,
    );
  }

  constructor(
    readonly stream: string,
    readonly partition: number,
    public offset: number,
    public arrivalMs: number,
    public bytes: Buffer,
    /** It is below 0 if it has no key. */
    public keyAt: number,
    /** The body's length follows, as Kafka writes it. */
    public keyEnd: number,
    public bodyAt: number,
    /** This is where the body ends. */
    public headersAt: number,
    public end: number,
  ) {}

  get key(): Buffer | null {
    return this.keyAt < 0 ? null : this.bytes.subarray(this.keyAt, this.keyEnd);
  }

  get body(): Buffer {
    return this.bytes.subarray(this.bodyAt, this.headersAt);
  }

  get headers(): Buffer {
    return this.bytes.subarray(this.headersAt, this.end);
  }
}

/** What was read from the log is a view already. A replayed dead letter is not. */
export const viewOf = (record: LogRecord): RecordView =>
  record instanceof RecordView ? record : RecordView.of(record);

const NO_BYTES = Buffer.alloc(0);
const NO_BATCH: RecordBatch = { records: NO_BYTES, baseOffset: 0, baseTimeMs: 0, hasAppendTime: false };

/** Goes through the records at and after an offset. */
export class RecordCursor {
  /** This is where `advance` has come to. It is one object, which each call changes. */
  readonly current: RecordView;
  readonly #first: number;
  #index = -1;
  #batch = NO_BATCH;

  constructor(
    private readonly batches: readonly RecordBatch[],
    { stream, partition, offset }: LogPosition,
  ) {
    this.current = new RecordView(stream, partition, offset, NaN, NO_BYTES, 0, 0, 0, 0, 0);
    this.#first = offset;
  }

  /** Returns false at the end. */
  advance(): boolean {
    const record = this.current;
    do {
      while (record.end >= record.bytes.length) if (!this.#openNextBatch()) return false;
      readNext(record, this.#batch);
    } while (record.offset < this.#first);
    return true;
  }

  #openNextBatch(): boolean {
    const batch = this.batches[this.#index + 1];
    if (!batch) return false;
    this.#index++;
    this.#batch = batch;
    this.current.bytes = batch.records;
    this.current.end = 0;
    return true;
  }

  /** Gives a view that lasts. */
  next(): RecordView | undefined {
    if (!this.advance()) return undefined;
    const { stream, partition, offset, arrivalMs, bytes, keyAt, keyEnd, bodyAt, headersAt, end } = this.current;
    return new RecordView(stream, partition, offset, arrivalMs, bytes, keyAt, keyEnd, bodyAt, headersAt, end);
  }

  toRecords(): LogRecord[] {
    const records: LogRecord[] = [];
    for (let record; (record = this.next());) records.push(record);
    return records;
  }
}

/** Moves the view on to the record that follows it in the batch. */
function readNext(record: RecordView, { records: bytes, baseOffset, baseTimeMs, hasAppendTime }: RecordBatch): void {
  const attributesAt = afterVarint(bytes, record.end);
  record.end = attributesAt + varintAt(bytes, record.end);
  record.arrivalMs = hasAppendTime ? baseTimeMs : baseTimeMs + varintAt(bytes, attributesAt + 1);
  let at = afterVarint(bytes, attributesAt + 1);
  record.offset = baseOffset + varintAt(bytes, at);
  at = afterVarint(bytes, at);
  const keyLength = varintAt(bytes, at);
  at = afterVarint(bytes, at);
  record.keyAt = keyLength < 0 ? -1 : at;
  record.keyEnd = at += Math.max(0, keyLength);
  record.bodyAt = afterVarint(bytes, at);
  record.headersAt = record.bodyAt + Math.max(0, varintAt(bytes, at));
}
