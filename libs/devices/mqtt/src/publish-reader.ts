import type { IPubackPacket, IPublishPacket } from 'mqtt-packet';

const PUBLISH = 0x30;
const PUBACK = 0x40;
const DUP = 0b1000;
const RETAIN = 0b1;
const MORE_LENGTH = 0x80;

/**
 * Reads what is nearly all of a gateway's traffic: a whole PUBLISH of under 16 KB, at QoS 0 or 1, with no properties,
 * and a plain PUBACK. `mqtt-packet` reads through a list of buffers, at several times the cost.
 */
export class PublishReader {
  /** Where the packet that was last read ends. */
  end = 0;
  #topic = '';

  /** Gives nothing for any other packet, and for a malformed one. */
  read(bytes: Buffer, start: number, version: 4 | 5): IPublishPacket | IPubackPacket | undefined {
    if (start + 4 > bytes.length) return undefined;
    const header = bytes[start] ?? 0;
    if (header === PUBACK && bytes[start + 1] === 2) {
      this.end = start + 4;
      return { cmd: 'puback', messageId: bytes.readUInt16BE(start + 2) };
    }
    const qos = (header >> 1) & 0b11;
    if ((header & 0xf0) !== PUBLISH || qos > 1) return undefined;

    let at = start + 1;
    let length = bytes[at++] ?? 0;
    if (length >= MORE_LENGTH) {
      const high = bytes[at++] ?? 0;
      if (high >= MORE_LENGTH) return undefined;
      length += (high << 7) - MORE_LENGTH;
    }
    const end = at + length;
    if (length < 2 || end > bytes.length) return undefined;

    const topicEnd = at + 2 + bytes.readUInt16BE(at);
    const payloadStart = topicEnd + 2 * qos + (version === 5 ? 1 : 0);
    if (payloadStart > end || (version === 5 && bytes[payloadStart - 1] !== 0)) return undefined;
    this.end = end;
    return {
      cmd: 'publish',
      qos: qos as 0 | 1,
      dup: (header & DUP) !== 0,
      retain: (header & RETAIN) !== 0,
      topic: this.#topicAt(bytes, at + 2, topicEnd),
      messageId: qos === 1 ? bytes.readUInt16BE(topicEnd) : undefined,
      payload: bytes.subarray(payloadStart, end),
    };
  }

  /** Devices repeat their topic, so one in ASCII is decoded once. */
  #topicAt(bytes: Buffer, start: number, end: number): string {
    const known = this.#topic;
    let isKnown = known.length === end - start;
    for (let at = start; isKnown && at < end; at++) {
      const code = known.charCodeAt(at - start);
      isKnown = code < 0x80 && code === bytes[at];
    }
    return isKnown ? known : (this.#topic = bytes.toString('utf8', start, end));
  }
}
