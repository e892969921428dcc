/** This is a buffer with a view, by which it is read a word at a time. Events lie in one by the thousand. */
export class Bytes {
  static readonly NONE = new Bytes(Buffer.alloc(0));
  static #last = Bytes.NONE;

  /** This is for a buffer that does not change while it is read. It gives the same as the last time, if the buffer is. */
  static of(buffer: Buffer): Bytes {
    return buffer === Bytes.#last.buffer ? Bytes.#last : (Bytes.#last = new Bytes(buffer, true));
  }

  readonly view: DataView;

  constructor(
    readonly buffer: Buffer,
    readonly isFixed = false,
  ) {
    this.view = new DataView(buffer.buffer, buffer.byteOffset, buffer.length);
  }
}
