import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeHeaders, RecordView } from '#core/events';
import { cutBatchLength, decodeBatches, packRecords, unpackRecords } from './record-batch.js';

const bytes = fc.uint8Array({ maxLength: 300, size: 'max' }).map((array) => Buffer.from(array));
const headers = fc.array(fc.tuple(fc.string(), fc.option(fc.string()))).map(encodeHeaders);
const records = fc.array(fc.record({ key: fc.option(bytes), body: bytes, headers }), {
  minLength: 1,
  maxLength: 100,
  size: 'max',
});

function batchAt(offset, ...bodies) {
  const batch = packRecords(bodies.map((body) => ({ key: null, body: Buffer.from(body), headers: encodeHeaders([]) })));
  batch.writeBigInt64BE(BigInt(offset));
  return batch;
}
const from = (offset) => ({ stream: 's', partition: 0, offset });

test('records read back as they were written', () => {
  const hex = (list) => list.map(({ key, body, headers }) => [key, body, headers].map((part) => part?.toString('hex')));
  fc.assert(
    fc.property(records, (written) => {
      const packed = packRecords(written);
      expect(hex(unpackRecords(packed).toRecords())).toEqual(hex(written));
      const views = [];
      for (let cursor = unpackRecords(packed), view; (view = cursor.next());) views.push(view);
      expect(packRecords(views)).toEqual(packed);
      expect(packRecords(views.map((view) => RecordView.of(view)))).toEqual(packed);
    }),
    { numRuns: 30 },
  );
});

test('a fetch that begins early and is cut at any byte gives the whole batches from the offset', () => {
  const [first, second] = [batchAt(10, 'a', 'b', 'c'), batchAt(13, 'd')];
  const fetched = Buffer.concat([first, second]);
  for (let length = 0; length <= fetched.length; length++) {
    const { records, nextOffset } = decodeBatches(fetched.subarray(0, length), from(11));
    const expected = length === fetched.length ? ['bcd', 14] : length >= first.length ? ['bc', 13] : ['', 11];
    expect([records.map(({ body }) => body).join(''), nextOffset]).toEqual(expected);
  }
});

test('a fetch that is cut tells the length of the batch that comes next', () => {
  const [first, second] = [batchAt(10, 'a'), batchAt(11, 'b', 'c')];
  const fetched = Buffer.concat([first, second]);
  const cuts = [first.length + 5, fetched.length - 1, fetched.length];
  expect(cuts.map((length) => cutBatchLength(fetched.subarray(0, length)))).toEqual([0, second.length, 0]);
});

test('a damaged batch is an error, never an event', () => {
  const batch = batchAt(0, 'reading');
  batch[batch.length - 3] ^= 1;
  expect(() => decodeBatches(batch, from(0))).toThrow('offset 0 of s/0 fails its checksum');
});

test('a record of a newer release is refused, and one with no version is read', () => {
  const read = (...headers) =>
    decodeBatches(packRecords([{ key: null, body: Buffer.from('x'), headers: encodeHeaders(headers) }]), from(0));
  expect(read(['tidegate-format', '1']).records).toHaveLength(1);
  expect(read(['other', '2']).records).toHaveLength(1);
  expect(() => read(['tidegate-format', '2'])).toThrow('offset 0 of s/0 has format 2, which a newer release wrote');
});
