import { parquetMetadata, parquetReadObjects } from 'hyparquet';
import { expect, test } from 'vitest';
import { range, typed } from '#testing';
import { parquetFile } from './parquet.js';

async function fileOf(fields, batches) {
  const parts = [];
  for await (const part of parquetFile(fields, batches)) parts.push(part);
  return new Uint8Array(Buffer.concat(parts)).buffer;
}

const parsers = { timestampFromMicroseconds: (micros) => micros, dateFromDays: (days) => days };
const rowsOf = async (fields, rows) => parquetReadObjects({ file: await fileOf(fields, [rows]), parsers });

test.each([
  ['String', 'Köln', 'Köln'],
  ['Integer', '-7', -7],
  ['Long', '9223372036854775807', 9223372036854775807n],
  ['Decimal', '0.1000000000000000000000000001', 0.1],
  ['Boolean', 'f', false],
  ['Date', '1969-12-31', -1],
  ['DateTime', '1970-01-01 00:00:01.000002+00', 1_000_002n],
  ['DateTime', '1969-12-31 23:59:59.5+00', -500_000n],
])('the %s %s keeps its type, and so does a null', async (type, cell, V) => {
  expect(await rowsOf([typed(`V ${type}`)], [[cell], [null]])).toEqual([{ V }, { V: null }]);
});

test('collections are lists, and their objects have every member', async () => {
  const items = ['Id Long', 'Ok Boolean', 'Seen DateTime[]'].map((words) => typed(words));
  const fields = [typed('Tags String[]'), typed('Parts IoTSchema[]', { items })];
  const parts = '[{"Id": 9007199254740993, "Ok": true, "Seen": ["1970-01-01T00:00:01Z"]}, {}]';
  expect(await rowsOf(fields, [['["a", null]', parts], []])).toEqual([
    {
      Tags: ['a', null],
      Parts: [
        { Id: 9007199254740993n, Ok: true, Seen: [1_000_000n] },
        { Id: null, Ok: null, Seen: [] },
      ],
    },
    { Tags: [], Parts: [] },
  ]);
});

test('no rows make a file with the columns', async () => {
  expect(parquetMetadata(await fileOf([typed('V Long')], []))).toMatchObject({
    num_rows: 0n,
    schema: [{}, { name: 'V' }],
  });
});

test.each([
  ['Long', '9223372036854775808'],
  ['DateTime', '12030-01-01 00:00:00+00'],
])('the computed %s %s is refused by name', async (type, cell) => {
  await expect(rowsOf([typed(`V ${type}`)], [[cell]])).rejects.toThrow(/Parquet cannot hold the .* of V/);
});

test('a row group is sent before later rows are read', async () => {
  const wide = 'x'.repeat(1_000_000);
  let batchesRead = 0;
  function* batches() {
    while (batchesRead < 40) yield [[wide, String(batchesRead++)]];
  }
  const parts = [];
  const readBefore = [];
  for await (const part of parquetFile([typed('Text String'), typed('N Integer')], batches())) {
    parts.push(part);
    readBefore.push(batchesRead);
  }
  expect(readBefore).toEqual([16, 32, 40]);
  const file = new Uint8Array(Buffer.concat(parts)).buffer;
  expect((await parquetReadObjects({ file, columns: ['N'] })).map(({ N }) => N)).toEqual(range(40));
});
