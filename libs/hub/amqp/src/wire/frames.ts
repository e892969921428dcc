import { TidegateError } from '#core/base';
import { checkValueAt } from './encoding.js';

export const MAX_FRAME_BYTES = 64 * 1024;
const HEADER_BYTES = 8;
const DATA_OFFSET_AT = 4;
/** "AMQP", with which a protocol header begins where a frame has its size. */
const PROTOCOL_MARK = 0x414d5150;

/** Cuts a stream of bytes into protocol headers and frames. rhea would gather a frame of any size that is announced. */
export class FrameSplitter {
  #chunks: Buffer[] = [];
  #bytes = 0;
  #neededBytes = HEADER_BYTES;

  *split(chunk: Buffer): Generator<Buffer> {
    this.#chunks.push(chunk);
    this.#bytes += chunk.length;
    if (this.#bytes < this.#neededBytes) return;

    let rest = Buffer.concat(this.#chunks);
    for (let size = nextSize(rest); size <= rest.length; size = nextSize(rest)) {
      yield rest.subarray(0, size);
      rest = rest.subarray(size);
    }
    this.#chunks = [rest];
    this.#bytes = rest.length;
    this.#neededBytes = nextSize(rest);
  }
}

/** Checks the performative, if it has one. A payload is checked once its message is whole. */
export function checkFrame(frame: Buffer): void {
  const start = 4 * frame.readUInt8(DATA_OFFSET_AT);
  if (frame.length > HEADER_BYTES && start !== frame.length) checkValueAt(frame, start);
}

function nextSize(bytes: Buffer): number {
  const size = bytes.length < HEADER_BYTES ? HEADER_BYTES : bytes.readUInt32BE();
  if (size === PROTOCOL_MARK) return HEADER_BYTES;
  if (size >= HEADER_BYTES && size <= MAX_FRAME_BYTES) return size;
  throw new TidegateError(
    'frame.invalid',
    `A frame announced ${size} bytes, and must have ${HEADER_BYTES} to ${MAX_FRAME_BYTES}.`,
    'Speak AMQP 1.0 on this port, and keep to the max-frame-size of the hub.',
  );
}
