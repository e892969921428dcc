import { deserialize, serialize } from 'node:v8';
import { expect, test } from 'vitest';
import { encodeHeaders, plainRecord } from '#core/events';
import { packRecords, unpackRecords } from '#platform/kafka';
import { range } from '#testing';
import { pack, unpack } from './packed-records.js';

const batchOf = (name) =>
  unpackRecords(
    packRecords(
      range(6).map((at) => ({
        key: at % 2 ? Buffer.from(name) : null,
        headers: encodeHeaders([['at', String(at)]]),
        body: Buffer.from(name.repeat(at * 40)),
      })),
    ),
  ).toRecords();
const [first, second] = ['a', 'b'].map(batchOf);

test.each([
  ['two batches', [...first, ...second]],
  ['parts of them', [first[3], first[5], second[0], second[4]]],
  ['records out of order, and some that are no views', [first[4], first[1], plainRecord(second[1]), first[2]]],
])('%s reach the child as they were', (_, records) => {
  const { packed, pieces } = pack(records);
  expect(unpack(deserialize(serialize(packed)), Buffer.concat(pieces, packed.byteLength)).map(plainRecord)).toEqual(
    records.map(plainRecord),
  );
});
