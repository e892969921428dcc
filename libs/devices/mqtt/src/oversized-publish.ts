import type { IPublishPacket } from 'mqtt-packet';
import type { Publish } from './messages.js';

/** Beside its payload, a publish may have a topic of the longest kind, its length and a packet id. */
export const PUBLISH_OVERHEAD_BYTES = 65_535 + 4;

export type FixedHeader = Pick<IPublishPacket, 'qos' | 'dup' | 'retain'> & { readonly length: number };

/** Reads past a publish that is too large to hold, and keeps only what its acknowledgement needs. */
export class OversizedPublish {
  readonly #start = Buffer.alloc(PUBLISH_OVERHEAD_BYTES);
  #readBytes = 0;

  constructor(readonly header: FixedHeader) {}

  /** Takes the next bytes behind the fixed header, and returns how many of them are its own. */
  take(bytes: Buffer): number {
    const own = Math.min(bytes.length, this.header.length - this.#readBytes);
    if (this.#readBytes < this.#start.length) bytes.copy(this.#start, this.#readBytes, 0, own);
    this.#readBytes += own;
    return own;
  }

  /** There is none until all its bytes have come. */
  get packet(): (IPublishPacket & Publish) | undefined {
    const { qos, dup, retain, length } = this.header;
    if (this.#readBytes < length) return undefined;
    const topicEnd = 2 + this.#start.readUInt16BE(0);
    const topic = this.#start.toString('utf8', 2, topicEnd);
    const messageId = qos > 0 ? this.#start.readUInt16BE(topicEnd) : undefined;
    const droppedBytes = length - topicEnd - (qos > 0 ? 2 : 0);
    return { cmd: 'publish', qos, dup, retain, topic, messageId, payload: Buffer.alloc(0), droppedBytes };
  }
}
