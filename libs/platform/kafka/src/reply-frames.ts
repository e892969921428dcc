import { takeBuffer } from '#core/events';

const SIZE_BYTES = 4;
const MOST_BYTES = 128 * 1024 * 1024;

/** Has a socket read each of Kafka's replies straight into one buffer. Its own way takes 64 KB at a time, and two copies. */
export class ReplyFrames {
  /** Takes the start of a reply, whose size is not known yet. */
  readonly #head = Buffer.allocUnsafeSlow(4096);
  #frame: Buffer | undefined;
  /** Counts the bytes of the frame, or else of the head. */
  #filled = 0;

  constructor(private readonly onFrame: (frame: Buffer) => void) {}

  /** Where the next bytes go. */
  get room(): Buffer {
    return (this.#frame ?? this.#head).subarray(this.#filled);
  }

  /** So many bytes have been read into the room. */
  fill(count: number): void {
    this.#filled += count;
    if (this.#frame) return this.#pass(this.#frame, 0);
    while (!this.#frame && this.#filled >= SIZE_BYTES) {
      const length = SIZE_BYTES + this.#head.readUInt32BE();
      const held = this.#filled;
      if (length > MOST_BYTES) throw new Error("The reply is not in Kafka's protocol");
      this.#frame = takeBuffer(length);
      this.#filled = Math.min(held, length);
      this.#head.copy(this.#frame, 0, 0, this.#filled);
      this.#head.copyWithin(0, this.#filled, held);
      this.#pass(this.#frame, held - this.#filled);
    }
  }

  /** `following` is how much of later replies the head holds. */
  #pass(frame: Buffer, following: number): void {
    if (this.#filled < frame.length) return;
    this.#frame = undefined;
    this.#filled = following;
    this.onFrame(frame);
  }
}
