import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Zone } from '#core/base';
import { DataError } from '../values/data-error.js';
import { parseDateTime } from '../values/date-time.js';
import { JsonReader } from '../values/json-reader.js';
import { toJson } from '../values/json-writer.js';
import { viewOf } from '../values/words.js';
import { Codes } from './codes.js';
import { FieldColumn, EventColumns } from './event-columns.js';
import { TimeReader } from './times.js';

/** A digit follows each, so that reading past an end would show. */
function columnsOf(texts, wanted) {
  const bodies = texts.map((text) => Buffer.from(text));
  const block = { start: 0, end: texts.length, bodyStarts: [], bodyEnds: [] };
  let at = 0;
  for (const { length } of bodies) {
    block.bodyStarts.push(at);
    block.bodyEnds.push(at + length);
    at += length + 4;
  }
  const columns = new EventColumns(new JsonReader(3, wanted));
  columns.read({ ...block, bytes: Buffer.concat(bodies.flatMap((body) => [body, Buffer.from('1"} ')])) });
  return columns;
}

/** Returns how many the columns have read. The others are left to the reader. */
function checkAll(texts, wanted) {
  const columns = columnsOf(texts, wanted);
  const read = texts.flatMap((text, row) => (columns.templates[row] ? [[text, toJson(columns.recordAt(row))]] : []));
  for (const [text, json] of read) {
    expect(json).toBe(toJson(new JsonReader(3, wanted).read(text)));
    const parse = (written) => JSON.parse(written, (_, value) => (value === 0 ? 0 : value));
    if (!wanted) expect(parse(json)).toEqual(parse(text));
  }
  return read.length;
}

const scalar = fc.oneof(
  fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
  fc.stringMatching(/^-?\d{1,17}(\.\d{0,18})?$/),
  fc.stringMatching(/^-?\d{1,2}(\.\d)?[eE][+-]?\d{0,3}$/),
  fc.constantFrom(
    'true',
    'false',
    'null',
    '-0',
    '-0.0',
    '-',
    '.5',
    '+1',
    'nul',
    'True',
    '',
    '[]',
    '{"v":1}',
    '[[[1]]]',
  ),
);
const text = fc.oneof(
  fc.string().map((plain) => `"${plain}"`),
  fc.constantFrom('"°C"', '"\\u0041"', '"\\n"', '"\\"', '"\t"', '"1"', '"a":'),
);
const FRAMES = [
  (a, b) => `{"specversion":"1.0","Id":${a},"data":{"v":${b}}}`,
  (a, b) => `{ "id" : ${a} ,\n "unit": "°C", "list": [${b}, 2, {"x": ${a}}] }\r\n`,
  (a, b) => `{"id":${b},"id":${a},"ID":${b},"a\\"1":0}`,
];

test('an event that a template reads is one that JSON.parse accepts, with the same values', () => {
  let [read, all] = [0, 0];
  const events = fc.array(fc.tuple(fc.nat(2), fc.oneof(text, text, text, scalar), fc.oneof(scalar, scalar, text)));
  fc.assert(
    fc.property(events, fc.constantFrom(undefined, new Set(['id', 'list'])), (events, wanted) => {
      const known = FRAMES.map((frame) => frame('"a"', '1'));
      read += checkAll([...known, ...events.map(([frame, a, b]) => FRAMES[frame](a, b))], wanted) - known.length;
      all += events.length;
    }),
    { numRuns: 1500 },
  );
  expect(read / all).toBeGreaterThan(0.3);
});

test('an event that differs from a known one in any byte is read as it is, or not at all', () => {
  const known = '{"unit":"degrees Celsius","id":"s-1", "data":{"temperature":21.5,"at":[-1e5,true]},"n":10}';
  let read = 0;
  for (let at = 0; at <= known.length; at++) {
    const changes = ['', ...'x"\\,:{}[01.-e \x01'].map((other) => known.slice(0, at) + other);
    const texts = changes.flatMap((start) => [start, start + known.slice(at), start + known.slice(at + 1)]);
    for (const text of texts) read += checkAll([known, text]) - 1;
  }
  expect(read).toBeGreaterThan(1000);
});

test('a stream of ever new shapes makes few templates', () =>
  expect(checkAll(Array.from({ length: 500 }, (_, at) => `{"name${at}":1}`))).toBe(8));

test('a time from its bytes is the time from its text', () => {
  const zone = new Zone('Europe/Berlin');
  const written = fc
    .tuple(
      fc.constantFrom('2030-01-31T08:15', '2030-01-31T08:16', '2030-02-30T08:15', '2030-10-27 02:30', '2030-01-31'),
      fc.oneof(fc.stringMatching(/^:[0-6]\d(\.\d{0,9})?$/), fc.stringMatching(/^[:.,x\d]{0,5}$/)),
      fc.constantFrom('Z', 'Z', 'Z', 'z', '', '+05:30'),
    )
    .map((parts) => parts.join(''));
  const expected = (time) => {
    try {
      return parseDateTime(time, { zone })?.micros ?? NaN;
    } catch (error) {
      expect(error).toBeInstanceOf(DataError);
      return NaN;
    }
  };
  fc.assert(
    fc.property(fc.array(written), (times) => {
      const columns = columnsOf(times.map((time) => JSON.stringify({ time })));
      const [cells, reader] = [new FieldColumn(['TIME']).in(columns), new TimeReader(zone)];
      expect(times.map((_, row) => reader.microsAt(columns.cells, cells[row]))).toEqual(times.map(expected));
    }),
    { numRuns: 2000 },
  );
});

test('codes tell all runs apart, and know them again after the table has grown', () => {
  const codes = new Codes();
  const codeOf = (prefix, text) => codes.codeOf(prefix, viewOf(Buffer.from(text)), 0, text.length);
  const many = Array.from({ length: 100_000 }, (_, at) => codeOf(at % 2, `sensor-${at >> 1}`));
  expect(many).toEqual([...many.keys()]);
  const again = [codeOf(0, ''), codeOf(0, 'sensor-1'), codeOf(1, ''), codeOf(0, ''), codeOf(1, 'sensor-49999')];
  expect(again).toEqual([100_000, 2, 100_001, 100_000, 99_999]);
});

test('codes remember 16 MB of runs, and give each later one a code of its own', () => {
  const [codes, run] = [new Codes(), Buffer.alloc(2 ** 20)];
  const codeOf = (byte) => codes.codeOf(0, viewOf(run.fill(byte)), 0, run.length);
  for (let byte = 0; byte < 16; byte++) codeOf(byte);
  expect([codeOf(15), codeOf(16), codeOf(16), codeOf(0)]).toEqual([15, 16, 17, 0]);
});
