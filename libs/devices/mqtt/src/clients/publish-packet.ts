// Writes a delivery as a PUBLISH. `mqtt-packet` costs several times as much, so it gets only those with properties.
import mqtt from 'mqtt-packet';
import type { Delivery, EncodedPacket } from '#devices/broker';
import { packetPropertiesOf } from '../packet-properties.js';

const PUBLISH = 0x30;
const DUP = 0b1000;

/** Its packet id is left for the caller to fill in. There is none if the message has expired. */
export function packetOf(delivery: Delivery, version: 4 | 5): EncodedPacket | undefined {
  const { publication, qos, retain, identifiers, packetId } = delivery;
  const lifetime = publication.properties?.messageExpiryInterval;
  const secondsLeft = lifetime && Math.ceil(lifetime - Math.max(0, Date.now() - publication.storedAtMs) / 1000);
  if (lifetime && Number(secondsLeft) <= 0) return undefined;
  const flags = (packetId === undefined ? 0 : DUP) | (qos << 1) | Number(retain);
  if (version === 5 && (identifiers || publication.properties)) return withProperties(delivery, secondsLeft);
  return (publication.packets[2 * flags + version - 4] ??= withoutProperties(delivery, flags, version));
}

function withoutProperties({ publication: { topic, payload }, qos }: Delivery, flags: number, version: 4 | 5) {
  const topicBytes = Buffer.byteLength(topic);
  const length = 2 + topicBytes + (qos > 0 ? 2 : 0) + (version - 4) + payload.length;
  const bytes = Buffer.allocUnsafe(1 + sizeOfLength(length) + length);
  let at = 0;
  bytes[at++] = PUBLISH | flags;
  for (let rest = length; rest > 0; rest >>>= 7) bytes[at++] = (rest & 0x7f) | (rest > 0x7f ? 0x80 : 0);
  at = bytes.writeUInt16BE(topicBytes, at);
  at += bytes.write(topic, at);
  if (version === 5) bytes[bytes.length - payload.length - 1] = 0;
  bytes.set(payload, bytes.length - payload.length);
  return { bytes, idAt: qos > 0 ? at : -1 };
}

function withProperties(delivery: Delivery, secondsLeft: number | undefined): EncodedPacket {
  const { publication, qos, retain, identifiers, packetId } = delivery;
  const { topic, payload } = publication;
  const properties = {
    ...packetPropertiesOf(publication.properties),
    ...(secondsLeft && { messageExpiryInterval: secondsLeft }),
    ...(identifiers && { subscriptionIdentifier: [...identifiers] }),
  };
  const dup = packetId !== undefined;
  const packet = { cmd: 'publish', topic, payload, qos, retain, dup, messageId: 1, properties } as const;
  const bytes = mqtt.generate(packet, { protocolVersion: 5 });
  const topicAt = 1 + bytes.findIndex((byte, at) => at > 0 && byte < 0x80);
  return { bytes, idAt: qos > 0 ? topicAt + 2 + bytes.readUInt16BE(topicAt) : -1 };
}

const sizeOfLength = (length: number) => Math.ceil((32 - Math.clz32(length)) / 7);
