import fc from 'fast-check';
import mqtt from 'mqtt-packet';
import { expect, test } from 'vitest';
import { packetOf } from './publish-packet.js';

const delivery = fc.record({
  topic: fc.string({ unit: 'grapheme', minLength: 1 }),
  size: fc.oneof(fc.nat(200), fc.integer({ min: 16_300, max: 16_400 })),
  qos: fc.constantFrom(0, 1, 2),
  retain: fc.boolean(),
  dup: fc.boolean(),
  identifiers: fc.option(fc.array(fc.integer({ min: 1, max: 2 ** 28 - 1 }), { minLength: 1, maxLength: 3 }), {
    nil: undefined,
  }),
  version: fc.constantFrom(4, 5),
});

test('a delivery has the bytes that the library writes, whatever forms its message has had before', () => {
  fc.assert(
    fc.property(fc.array(delivery, { minLength: 1, maxLength: 6 }), (all) => {
      const [{ topic, size }] = all;
      const publication = { topic, payload: Buffer.alloc(size, 'xy'), packets: [] };
      for (const { qos, retain, dup, identifiers, version } of all) {
        const { bytes, idAt } = packetOf(
          { publication, qos, retain, identifiers, packetId: dup ? 258 : undefined },
          version,
        );
        const sent = Buffer.from(bytes);
        if (idAt >= 0) sent.writeUInt16BE(258, idAt);
        const properties = identifiers && { subscriptionIdentifier: identifiers };
        const packet = {
          cmd: 'publish',
          topic,
          payload: publication.payload,
          qos,
          retain,
          dup,
          messageId: 258,
          properties,
        };
        expect(sent.equals(mqtt.generate(packet, { protocolVersion: version }))).toBe(true);
      }
    }),
  );
});
