import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import mqtt, { type IConnectPacket, type IPublishPacket, type Packet } from 'mqtt-packet';
import { expect, test } from 'vitest';
import { PacketSocket, type Receiver } from './packet-socket.js';

type Version = 4 | 5;

const connectOf = (protocolVersion: Version): IConnectPacket => ({ cmd: 'connect', clientId: 'a', protocolVersion });

function essenceOf(packet: Packet) {
  const { cmd, qos, dup, retain, topic, messageId, payload, properties } = packet as IPublishPacket;
  return { cmd, qos, dup, retain, topic, messageId, payload, properties };
}

/** What `mqtt-packet` alone makes of the reads, up to its first complaint. */
function byLibrary(version: Version, reads: readonly Buffer[]): unknown[] {
  const heard: unknown[] = [];
  const parser = mqtt.parser({ protocolVersion: version });
  parser.on('packet', (packet) => heard.push(essenceOf(packet)));
  parser.on('error', (error) => {
    throw error;
  });
  try {
    for (const read of reads) parser.parse(read);
  } catch {
    heard.push('protocol');
  }
  return heard;
}

function bySocket(version: Version, reads: readonly Buffer[]): unknown[] {
  const heard: unknown[] = [];
  const device: Receiver = {
    onPacket: (packet) => void heard.push(essenceOf(packet)),
    onRead() {},
    onEnd: ({ code }) => void heard.push(code),
  };
  const wire = new PassThrough();
  const socket = new PacketSocket(wire, 2 ** 28, { ...device, onPacket: () => socket.detach(connectOf(version)) });
  wire.emit('data', mqtt.generate(connectOf(version)));
  socket.attach(device);
  for (const read of reads) wire.emit('data', read);
  return heard;
}

test("a bridge's publish that is too large comes without its payload, and the others come whole", () => {
  const sized = fc.record({ qos: fc.constantFrom(0, 1, 2), bytes: fc.constantFrom(5, 70_000) });
  fc.assert(
    fc.property(
      fc.constantFrom<Version>(4, 5),
      fc.array(sized, { maxLength: 4 }),
      fc.array(fc.oneof(fc.nat(30), fc.nat(200_000)), { maxLength: 4 }),
      (protocolVersion, sizes, cuts) => {
        const heard: unknown[] = [];
        const bridge: Receiver = {
          onPacket: (packet) => heard.push(packet),
          onRead() {},
          onEnd: (why) => heard.push(why),
        };
        const wire = new PassThrough().resume();
        const socket = new PacketSocket(wire, 100, bridge, protocolVersion);
        socket.detach(connectOf(protocolVersion));
        socket.treatAsClient(100, { isBridge: true });
        socket.attach(bridge);
        const sent = sizes.map(({ qos, bytes }, index) => ({
          head: { cmd: 'publish', qos, topic: `é/${index}`, ...(qos > 0 && { messageId: index + 1 }) },
          payload: Buffer.alloc(bytes, 0x30),
        }));
        const bytes = Buffer.concat(
          sent.map(({ head, payload }) => mqtt.generate({ ...head, payload } as Packet, { protocolVersion })),
        );
        const starts = [0, ...cuts.toSorted((a, b) => a - b)];
        starts.forEach((start, index) => wire.emit('data', bytes.subarray(start, starts[index + 1])));
        expect(heard).toMatchObject(
          sent.map(({ head, payload }) =>
            payload.length < 100 ? { ...head, payload } : { ...head, droppedBytes: 70_000 + protocolVersion - 4 },
          ),
        );
      },
    ),
    { numRuns: 200 },
  );
});

const publishes = fc.record({
  cmd: fc.constant('publish' as const),
  qos: fc.constantFrom(0, 1, 2),
  dup: fc.boolean(),
  retain: fc.boolean(),
  topic: fc.constantFrom('devices/a', 'devices/b', 'devices/ab', 'é', ''),
  messageId: fc.integer({ min: 0, max: 0xffff }),
  payload: fc.uint8Array({ maxLength: 300, size: 'max' }).map((bytes) => Buffer.from(bytes)),
  properties: fc.constantFrom(undefined, undefined, { contentType: 'text/plain' }),
});

test('packets are read as mqtt-packet reads them, however they are cut or damaged', () => {
  fc.assert(
    fc.property(
      fc.constantFrom<Version>(4, 5),
      fc.array(fc.oneof({ weight: 5, arbitrary: publishes }, fc.constant<Packet>({ cmd: 'pingreq' })), {
        maxLength: 6,
      }),
      fc.array(fc.tuple(fc.nat(), fc.nat(15), fc.nat(255)), { maxLength: 2 }),
      fc.array(fc.nat(600), { maxLength: 3 }),
      (protocolVersion, packets, damages, cuts) => {
        const encoded = packets.map((packet) => Buffer.from(mqtt.generate(packet, { protocolVersion })));
        for (const [which, at, byte] of damages) {
          const packet = encoded[which % encoded.length];
          if (packet) packet[at % packet.length] = byte;
        }
        const bytes = Buffer.concat(encoded);
        const starts = [0, ...cuts.toSorted((a, b) => a - b)];
        const reads = starts.map((start, index) => bytes.subarray(start, starts[index + 1]));
        expect(bySocket(protocolVersion, reads)).toEqual(byLibrary(protocolVersion, reads));
      },
    ),
    { numRuns: 3000 },
  );
});
