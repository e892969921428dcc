// These are emitted events on their way from a checkpoint to Kafka. docs/internals/formats.md has the layout.
import { newerFormat } from '#core/base';
import { Bytes } from '#core/scanner';
import { afterVarint, ByteWriter, varintAt, varintSize } from './bytes.js';
import type { NewRecord } from './record.js';
import type { RecordView } from './record-cursor.js';
import { ORIGIN_HEADERS, originHeaders, writeCopiedHeaders } from './record-format.js';

const FORMAT = 1;
const AT = { sequence: 1, events: 9 };
/** No headers have this length, since they begin with their count. */
const AS_BEFORE = 0;
const ZERO = 0x30;
const NINE = 0x39;

/** Their length comes before them, so they are gathered here first. */
const copiedHeaders = new ByteWriter();

/** Holds the events of one checkpoint for one stream, end to end and with no object for any. */
export class EventList {
  /** For each event, when its cause arrived, or NaN. A definition reads the event's times by that. */
  readonly arrivalsMs: number[] = [];
  readonly #writer = new ByteWriter(1024).int8(FORMAT).int64(0);
  #lastHeaders: Buffer | undefined;

  get count(): number {
    return this.arrivalsMs.length;
  }

  get bytes(): number {
    return this.#writer.length;
  }

  /**
   * Copies the body and the key, so the caller can use their buffers again. `headers` are from `ownHeaders`, and cost
   * nothing if they are the same buffer as the last event's.
   */
  add(
    headers: Buffer,
    arrivalMs: number,
    body: Bytes,
    start: number,
    end: number,
    key?: Bytes,
    keyStart = 0,
    keyEnd = 0,
  ): void {
    const writer = this.#begin(body, start, end, key, keyStart, keyEnd);
    if (headers === this.#lastHeaders) writer.varint(AS_BEFORE);
    else writer.varBytes((this.#lastHeaders = headers));
    this.arrivalsMs.push(arrivalMs);
  }

  /** Does the same for an event whose key and body have buffers of their own. */
  addRecord({ key, body, headers }: NewRecord, arrivalMs = NaN): void {
    this.add(headers, arrivalMs, new Bytes(body), 0, body.length, key ? new Bytes(key) : undefined, 0, key?.length);
  }

  /** Adds a route's copy of a record, which keeps the record's sender, properties and time of arrival. */
  addCopy(record: RecordView, backfill: boolean): void {
    const { bytes, keyAt, keyEnd, bodyAt, headersAt } = record;
    const source = Bytes.of(bytes);
    copiedHeaders.length = 0;
    const count = writeCopiedHeaders(copiedHeaders, record, backfill);
    this.#begin(source, bodyAt, headersAt, keyAt < 0 ? undefined : source, keyAt, keyEnd)
      .varint(varintSize(count) + copiedHeaders.length)
      .varint(count)
      .raw(copiedHeaders.finish());
    this.#lastHeaders = undefined;
    this.arrivalsMs.push(record.arrivalMs);
  }

  #begin(body: Bytes, start: number, end: number, key: Bytes | undefined, keyStart: number, keyEnd: number) {
    const writer = this.#writer;
    if (key) writer.varint(keyEnd - keyStart).copy(key, keyStart, keyEnd);
    else writer.varint(-1);
    return writer.varint(end - start).copy(body, start, end);
  }

  /** Gives its bytes, in which the first event has this sequence. */
  numberedFrom(sequence: number): Buffer {
    const bytes = this.#writer.finish();
    bytes.writeBigInt64BE(BigInt(sequence), AT.sequence);
    return bytes;
  }

  /** Gives each event with its own headers. */
  *[Symbol.iterator](): Generator<NewRecord & { readonly arrivalMs: number }> {
    const cursor = new EventCursor(this.#writer.finish(), '');
    for (const arrivalMs of this.arrivalsMs) {
      cursor.advance();
      yield { key: cursor.key, body: cursor.body, headers: cursor.ownHeaders, arrivalMs };
    }
  }
}

/** Goes through the bytes of an `EventList`, and shows each event as the record that it becomes, with its sequence. */
export class EventCursor implements NewRecord {
  readonly source: Bytes;
  /** It is below 0 if the event has no key. */
  keyAt = 0;
  keyEnd = 0;
  #start = 0;
  #bodyAt = 0;
  #bodyEnd = 0;
  #end = AT.events;
  #headersAt = 0;
  #headersEnd = 0;
  readonly #origin: string;
  #sequence: number;
  #originHeaders = Bytes.NONE;

  constructor(list: Buffer, origin: string) {
    if (list[0] !== FORMAT) throw newerFormat('A batch of emitted events', list[0]!);
    this.source = new Bytes(list);
    this.#origin = origin;
    this.#sequence = Number(list.readBigInt64BE(AT.sequence)) - 1;
  }

  get key(): Buffer | null {
    return this.keyAt < 0 ? null : this.source.buffer.subarray(this.keyAt, this.keyEnd);
  }

  get body(): Buffer {
    return this.source.buffer.subarray(this.#bodyAt, this.#bodyEnd);
  }

  get ownHeaders(): Buffer {
    return this.source.buffer.subarray(this.#headersAt, this.#headersEnd);
  }

  get headers(): Buffer {
    return this.#writeHeaders(new ByteWriter()).finish();
  }

  /** This is how much `writeTo` writes. */
  get size(): number {
    const count = varintAt(this.source.buffer, this.#headersAt);
    const ownBytes = this.#headersEnd - this.#headersAt - varintSize(count);
    const headerBytes = varintSize(count + ORIGIN_HEADERS) + this.#originHeaders.buffer.length - 1 + ownBytes;
    return this.#bodyEnd - this.#start + headerBytes;
  }

  /** Returns false at the end. */
  advance(): boolean {
    const { buffer } = this.source;
    const start = (this.#start = this.#end);
    if (start >= buffer.length) return false;
    const keyLength = varintAt(buffer, start);
    const keyAt = afterVarint(buffer, start);
    this.keyAt = keyLength < 0 ? -1 : keyAt;
    this.keyEnd = keyAt + Math.max(0, keyLength);
    this.#bodyAt = afterVarint(buffer, this.keyEnd);
    this.#bodyEnd = this.#bodyAt + varintAt(buffer, this.keyEnd);
    const headersLength = varintAt(buffer, this.#bodyEnd);
    this.#end = afterVarint(buffer, this.#bodyEnd) + headersLength;
    if (headersLength !== AS_BEFORE) {
      this.#headersAt = this.#end - headersLength;
      this.#headersEnd = this.#end;
    }
    this.#countUp();
    return true;
  }

  /** Writes the key, the body and the headers as they lie in one of Kafka's records. */
  writeTo(writer: ByteWriter): void {
    this.#writeHeaders(writer.copy(this.source, this.#start, this.#bodyEnd));
  }

  #writeHeaders(writer: ByteWriter): ByteWriter {
    const { source } = this;
    return writer
      .varint(varintAt(source.buffer, this.#headersAt) + ORIGIN_HEADERS)
      .copy(this.#originHeaders, 1, this.#originHeaders.buffer.length)
      .copy(source, afterVarint(source.buffer, this.#headersAt), this.#headersEnd);
  }

  /** The sequence's digits end the origin's headers, and are counted up in place until they need one more. */
  #countUp(): void {
    const { buffer } = this.#originHeaders;
    const sequence = ++this.#sequence;
    let at = buffer.length - 1;
    for (; buffer[at] === NINE; at--) buffer[at] = ZERO;
    // Before the digits comes their count, whose byte is below any digit's.
    if (buffer[at]! >= ZERO) buffer[at]!++;
    else this.#originHeaders = new Bytes(originHeaders({ origin: this.#origin, sequence }));
  }
}
