// These are Kafka's primitive types: big-endian integers, and zigzag varints inside records.
import { copyBytes, type Bytes } from '#core/scanner';
import { giveBack, takeBuffer } from './spare-buffers.js';

export function varintSize(value: number): number {
  let size = 1;
  for (let rest = ((value << 1) ^ (value >> 31)) >>> 7; rest !== 0; rest >>>= 7) size++;
  return size;
}

/** Also reads varlongs, as far as a number holds them. */
export function varintAt(bytes: Buffer, at: number): number {
  const first = bytes[at]!;
  if (first <= 0x7f) return (first >> 1) ^ -(first & 1);
  const second = bytes[at + 1]!;
  return second <= 0x7f ? ((second << 6) | ((first & 0x7f) >> 1)) ^ -(first & 1) : longVarintAt(bytes, at);
}

function longVarintAt(bytes: Buffer, at: number): number {
  let byte = bytes[at]!;
  const isNegative = (byte & 1) === 1;
  let value = (byte & 0x7f) >> 1;
  for (let weight = 64; byte > 0x7f; weight *= 128) value += ((byte = bytes[++at]!) & 0x7f) * weight;
  return isNegative ? -value - 1 : value;
}

/** Reads as much as a number holds, with no `BigInt`. */
export const int64At = (bytes: Buffer, at: number): number =>
  bytes.readInt32BE(at) * 2 ** 32 + bytes.readUInt32BE(at + 4);

export function afterVarint(bytes: Buffer, at: number): number {
  while (bytes[at]! > 0x7f) at++;
  return at + 1;
}

/** Passes over a length and its bytes. Nearly every length fits one byte, and that of null is -1. */
export function afterVarBytes(bytes: Buffer, at: number): number {
  const first = bytes[at]!;
  return first <= 0x7f ? at + 1 + (first >> 1) : afterVarint(bytes, at) + varintAt(bytes, at);
}

export class ByteWriter {
  length = 0;
  #buffer: Buffer;
  #view: DataView | undefined;

  constructor(capacity = 256) {
    this.#buffer = Buffer.allocUnsafe(capacity);
  }

  int8(value: number): this {
    this.#reserve(1)[this.length++] = value;
    return this;
  }

  int16(value: number): this {
    this.length = this.#reserve(2).writeInt16BE(value, this.length);
    return this;
  }

  int32(value: number): this {
    this.length = this.#reserve(4).writeInt32BE(value, this.length);
    return this;
  }

  int64(value: number): this {
    this.length = this.#reserve(8).writeBigInt64BE(BigInt(value), this.length);
    return this;
  }

  double(value: number): this {
    this.length = this.#reserve(8).writeDoubleBE(value, this.length);
    return this;
  }

  varint(value: number): this {
    const buffer = this.#reserve(5);
    let rest = ((value << 1) ^ (value >> 31)) >>> 0;
    for (; rest > 0x7f; rest >>>= 7) buffer[this.length++] = (rest & 0x7f) | 0x80;
    buffer[this.length++] = rest;
    return this;
  }

  raw(bytes: Uint8Array): this {
    this.#reserve(bytes.length).set(bytes, this.length);
    this.length += bytes.length;
    return this;
  }

  /** Does the same for a stretch, with no `Buffer` for it. */
  copy({ view }: Bytes, start: number, end: number): this {
    const buffer = this.#reserve(end - start);
    this.#view ??= new DataView(buffer.buffer, buffer.byteOffset, buffer.length);
    copyBytes(view, start, this.#view, this.length, end - start);
    this.length += end - start;
    return this;
  }

  varBytes(bytes: Uint8Array | null): this {
    return bytes === null ? this.varint(-1) : this.varint(bytes.length).raw(bytes);
  }

  /** Short ASCII is copied here, in less time than it takes to make a `Buffer`. */
  varString(text: string | null): this {
    if (text === null) return this.varint(-1);
    const start = this.length;
    const buffer = this.varint(text.length).#reserve(text.length);
    let at = this.length;
    let bits = 0;
    for (let index = 0; index < text.length; index++) bits |= buffer[at++] = text.charCodeAt(index);
    this.length = bits < 0x80 ? at : start;
    return bits < 0x80 ? this : this.varBytes(Buffer.from(text));
  }

  string(text: string): this {
    const bytes = Buffer.from(text);
    return this.int16(bytes.length).raw(bytes);
  }

  array<Item>(items: readonly Item[], write: (item: Item) => void): this {
    this.int32(items.length);
    for (const item of items) write(item);
    return this;
  }

  /** Its bytes last only until more is written. */
  finish(): Buffer {
    return this.#buffer.subarray(0, this.length);
  }

  #reserve(bytes: number): Buffer {
    if (this.length + bytes > this.#buffer.length) this.#grow(this.length + bytes);
    return this.#buffer;
  }

  #grow(needed: number): void {
    const grown = takeBuffer(2 ** Math.ceil(Math.log2(needed)), 1);
    this.#buffer.copy(grown, 0, 0, this.length);
    giveBack(this.#buffer);
    this.#buffer = grown;
    this.#view = undefined;
  }
}

export class ByteReader {
  constructor(
    readonly buffer: Buffer,
    public at = 0,
  ) {}

  int16(): number {
    return this.buffer.readInt16BE(this.skip(2));
  }

  int32(): number {
    return this.buffer.readInt32BE(this.skip(4));
  }

  int64(): number {
    return int64At(this.buffer, this.skip(8));
  }

  double(): number {
    return this.buffer.readDoubleBE(this.skip(8));
  }

  varint(): number {
    const { buffer, at } = this;
    this.at = afterVarint(buffer, at);
    return varintAt(buffer, at);
  }

  raw(length: number): Buffer {
    return this.buffer.subarray(this.skip(length), this.at);
  }

  varString(): string | null {
    const length = this.varint();
    return length < 0 ? null : this.buffer.toString('utf8', this.skip(length), this.at);
  }

  string(): string {
    return this.raw(this.int16()).toString();
  }

  array<Item>(read: () => Item): Item[] {
    return Array.from({ length: Math.max(0, this.int32()) }, read);
  }

  /** Returns where the skipped bytes began. */
  skip(length: number): number {
    return (this.at += length) - length;
  }
}
