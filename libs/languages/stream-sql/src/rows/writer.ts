import { Bytes, copyBytes } from '#core/scanner';

const FIRST_LENGTH = 256;

/** Gathers bytes in a buffer that is used again. A cell that points into it stays right when it grows. */
export class Writer {
  bytes = new Bytes(Buffer.allocUnsafeSlow(FIRST_LENGTH));
  length = 0;
  /** This is the buffer's length, which is quicker to read from here. */
  #room = FIRST_LENGTH;

  /** It lets go of a buffer that one large value has made large. */
  clear(keptLength = 1024 * 1024): this {
    this.length = 0;
    if (this.#room > keptLength) this.#resize(FIRST_LENGTH);
    return this;
  }

  /** Gives the place of so many more bytes. It may replace `bytes`. */
  reserve(count: number): number {
    const at = this.length;
    if (at + count > this.#room) this.#resize(Math.max(at + count, 2 * this.#room));
    this.length = at + count;
    return at;
  }

  byte(value: number): this {
    const at = this.reserve(1);
    this.bytes.buffer[at] = value;
    return this;
  }

  count(value: number): this {
    const at = this.reserve(4);
    this.bytes.view.setUint32(at, value, true);
    return this;
  }

  number(value: number): this {
    const at = this.reserve(8);
    this.bytes.view.setFloat64(at, value, true);
    return this;
  }

  numbers(values: Float64Array, start: number, count: number): this {
    const at = this.reserve(8 * count);
    const { view } = this.bytes;
    for (let done = 0; done < count; done++) view.setFloat64(at + 8 * done, values[start + done]!, true);
    return this;
  }

  copy(source: Bytes, start = 0, end = source.buffer.length): this {
    const at = this.reserve(end - start);
    copyBytes(source.view, start, this.bytes.view, at, end - start);
    return this;
  }

  /** Short ASCII is copied here, in less time than a call into Node takes. */
  text(text: string): this {
    const start = this.reserve(text.length);
    const { buffer } = this.bytes;
    let bits = text.length > 64 ? 0x80 : 0;
    for (let at = 0; at < text.length && bits < 0x80; at++) bits |= buffer[start + at] = text.charCodeAt(at);
    if (bits < 0x80) return this;
    this.reserve(Buffer.byteLength(text) - text.length);
    this.bytes.buffer.write(text, start);
    return this;
  }

  /** Writes text after its length in bytes. */
  sizedText(text: string): this {
    const start = this.reserve(4) + 4;
    this.text(text).bytes.view.setUint32(start - 4, this.length - start, true);
    return this;
  }

  toText(): string {
    return this.bytes.buffer.toString('utf8', 0, this.length);
  }

  #resize(room: number): void {
    const buffer = Buffer.allocUnsafeSlow((this.#room = room));
    this.bytes.buffer.copy(buffer, 0, 0, this.length);
    this.bytes = new Bytes(buffer);
  }
}

/** Reads what a `Writer` wrote. */
export class Reader {
  constructor(
    readonly bytes: Bytes,
    public at: number,
    readonly end: number,
  ) {}

  /** Gives the place at which the bytes begin. */
  skip(count: number): number {
    return (this.at += count) - count;
  }

  byte(): number {
    return this.bytes.view.getUint8(this.at++);
  }

  count(): number {
    return this.bytes.view.getUint32(this.skip(4), true);
  }

  number(): number {
    return this.bytes.view.getFloat64(this.skip(8), true);
  }

  sizedText(): string {
    const start = this.skip(this.count());
    return this.bytes.buffer.toString('utf8', start, this.at);
  }
}
