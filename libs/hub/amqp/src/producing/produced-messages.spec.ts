import fc from 'fast-check';
import rhea from 'rhea';
import { expect, test } from 'vitest';
import { TidegateError } from '#core/base';
import { BATCH_FORMAT, toMessages } from './produced-messages.js';

const { encode, data_section, data_sections, sequence_section } = rhea.message;
const messageOf = (message) => toMessages(encode(message), 0)[0];

test.each([
  [data_section(Buffer.from('bytes')), 'bytes'],
  [data_section(Buffer.alloc(0)), ''],
  [data_sections([Buffer.from('a'), Buffer.from('b')]), 'ab'],
  ['text', 'text'],
  [{ typecode: 0x75, content: 1 }, '{"typecode":117,"content":1}'],
  [sequence_section([1, 'two']), '[1,"two"]'],
  [null, ''],
])('the body %j', (body, stored) => expect(messageOf({ body }).body.toString()).toBe(stored));

test("properties become text, and a sender's annotations are dropped", () => {
  const application_properties = { n: -1.5, on: true, at: new Date(0), raw: Buffer.from('hi'), none: null };
  const message_annotations = { 'iothub-connection-device-id': 'boiler' };
  expect(messageOf({ application_properties, message_annotations }).properties).toEqual({
    application: Object.entries({ n: '-1.5', on: 'true', at: '1970-01-01T00:00:00.000Z', raw: 'aGk=', none: null }),
    system: {},
  });
});

test('a damaged batch gives messages or a refusal, and nothing else', () => {
  const event = encode({ message_id: 'm', application_properties: { a: [1, 2] }, body: { b: new Date(0) } });
  const batch = encode({ message_annotations: { 'x-opt-partition-key': 'k' }, body: data_sections([event, event]) });
  const damages = fc.array(fc.tuple(fc.nat(batch.length - 1), fc.nat(255)), { maxLength: 4 });
  const property = fc.property(damages, (changes) => {
    const bytes = Buffer.from(batch);
    for (const [at, byte] of changes) bytes[at] = byte;
    try {
      toMessages(bytes, BATCH_FORMAT);
    } catch (error) {
      expect(error).toBeInstanceOf(TidegateError);
    }
  });
  fc.assert(property, { numRuns: 1000 });
});
