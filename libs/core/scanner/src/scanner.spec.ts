import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Bytes } from './bytes.js';
import { Cells, Kind } from './cells.js';
import { JsonFault } from './json-syntax.js';
import { isNoReading } from './no-reading.js';
import { Scanner } from './scanner.js';

const newScanner = (ignoresCase = true) => new Scanner({ maxDepth: 64, ignoresCase, newColumn: () => new Cells() });

/** The neighbours are what a reader that runs past either end would take for more JSON. */
function add(scanner, json, method = 'addValue', after = '"}]}5') {
  const buffer = Buffer.concat([Buffer.from('{"'), Buffer.from(json), Buffer.from(after)]);
  return scanner[method](new Bytes(buffer), 2, buffer.length - after.length);
}

function valueAt(cells, row) {
  const kind = cells.kinds[row];
  if (kind <= Kind.float) return [undefined, null, false, true, cells.numbers[row], cells.numbers[row]][kind];
  return kind <= Kind.escapedText ? cells.textAt(row) : parsed(cells.textAt(row));
}
const valuesOf = (scanner, ...path) =>
  Array.from({ length: scanner.size }, (_, row) => valueAt(scanner.column(path), row));
const parsed = (text) => JSON.parse(text, (_, value) => (value === 0 ? 0 : value));

function outcomeOf(read) {
  try {
    return read();
  } catch (error) {
    if (error instanceof JsonFault || error instanceof SyntaxError) return 'refused';
    throw error;
  }
}
const damaged = (texts) =>
  fc
    .tuple(texts, fc.nat(), fc.nat(2), fc.constantFrom('', ...'"\\,:{}[]0.e-+ \n\tu\x01'))
    .map(([text, place, cut, added]) => {
      const at = place % (text.length + 1);
      return (text.slice(0, at) + added + text.slice(at + cut)).toWellFormed();
    });

test('it agrees with JSON.parse on what is JSON, and on what that holds', () => {
  const texts = fc.oneof(fc.json(), fc.json({ stringUnit: 'binary' }), damaged(fc.json()));
  fc.assert(
    fc.property(texts, fc.constantFrom('', '"}]}', '5]', ',1]', 'e"'), (text, after) => {
      const scanner = newScanner();
      const ours = outcomeOf(() => (add(scanner, text, 'addValue', after), valuesOf(scanner)[0]));
      expect(ours).toEqual(outcomeOf(() => parsed(text)));
    }),
    { numRuns: 5000 },
  );
});

const { event } = fc.letrec((tie) => {
  const name = fc.constantFrom('"a"', '"A"', '"b" ', ' "temperature"', '"temperaturE"', '"\\u0061"', '"größe"');
  const scalar = fc.constantFrom('"celsius"', ' "é\\n"', '""', '12', '-1.5e3', 'null', 'true', 'false');
  const value = fc.oneof({ maxDepth: 2 }, scalar, scalar, tie('event'), tie('array'));
  return {
    event: fc.array(fc.tuple(name, value), { maxLength: 4 }).map((all) => `{${all.map((pair) => pair.join(':'))}}`),
    array: fc.array(value, { maxLength: 2 }).map((items) => `[${items}]`),
  };
});

test('a column has what its path leads to, whether it was asked for before the events or after them', () => {
  const paths = [['a'], ['A', 'b'], ['temperature'], ['größe', 'a'], ['a', 'a', 'a']];
  const memberOf = (value, name) => (value?.constructor === Object ? value[name] : undefined);
  fc.assert(
    fc.property(fc.array(fc.oneof(event, damaged(event))), fc.subarray(paths), (texts, early) => {
      const scanner = newScanner(false);
      for (const path of early) scanner.column(path);
      for (const text of texts) outcomeOf(() => add(scanner, text));
      const events = texts.map((text) => outcomeOf(() => parsed(text))).filter((value) => value !== 'refused');
      for (const path of paths)
        expect(valuesOf(scanner, ...path)).toEqual(events.map((value) => path.reduce(memberOf, value)));
    }),
    { numRuns: 500 },
  );
});

test.each([
  ['{"DATA":1}', 1],
  ['{"DATA":1,"data":2}', 1],
  ['{"DATA":1,"Data":2,"data":3}', 2],
  ['{"Data":1,"Data":2}', 2],
  ['{"d\\u0041ta":1}', 1],
  ['{"Dat@":1,"Dat\\u0001":1}', undefined],
])('where letter case is ignored, "Data" of %s is %s', (json, value) => {
  const scanner = newScanner();
  add(scanner, json);
  expect(valuesOf(scanner, 'Data')).toEqual([value]);
});

test.each([
  ['{"a":1}', false, [1]],
  ['[{"a":1}]', true, [1]],
  ['[]', true, []],
  ['\ufeff[{"a":1}, 5]\n{"a":3}\r\n\0', true, [1, undefined, 3]],
])('the message %j gives a row for each event', (json, isSeveral, values) => {
  const scanner = newScanner();
  expect(add(scanner, json, 'addEvents')).toBe(isSeveral);
  expect(valuesOf(scanner, 'a')).toEqual(values);
});

test.each(['nan', 'NaN', '-nan', '-nan(ind)', 'inf', '-Infinity', 'ovf'])('%s costs only its own reading', (word) => {
  const scanner = newScanner();
  add(scanner, `{"Hall":17.2,"Shed":${word},"All":[${word}]}`);
  expect([valuesOf(scanner, 'Hall'), valuesOf(scanner, 'Shed')]).toEqual([[17.2], [null]]);
  expect(scanner.column(['All']).numbers[0]).toBe(0);
  expect([isNoReading(` ${word}`), isNoReading(`${word}a`), isNoReading(`${word} 5`)]).toEqual([true, false, false]);
});

test.each([
  ['2', Kind.integer],
  ['2.0', Kind.float],
  ['2e0', Kind.float],
  ['9007199254740991', Kind.integer],
  ['9007199254740993', Kind.longNumber],
  ['1e999', Kind.longNumber],
])('%s keeps its kind', (json, kind) => {
  const scanner = newScanner();
  add(scanner, json);
  expect(scanner.whole.kinds[0]).toBe(kind);
});

test('short decimals round as JSON.parse rounds them', () =>
  fc.assert(
    fc.property(fc.integer(), fc.stringMatching(/^\d{1,12}$/), (whole, fraction) => {
      const scanner = newScanner();
      add(scanner, `${whole}.${fraction}`);
      expect(valuesOf(scanner)).toEqual([JSON.parse(`${whole}.${fraction}`)]);
    }),
    { numRuns: 5000 },
  ));

test.each([
  ['['.repeat(100_000), /deeper than the limit of 64/],
  ['{"a":1} x', /unexpected x at position 8/],
  ['[{"a":1},{"a":nano}]', /unexpected nano}] at position 14/],
  ['{"a":[true,12.5e1', /ends too early/],
  [Buffer.from('{"b":"\xe4"}', 'latin1'), /position 5 is not UTF-8/],
])('%.20s is refused whole, with the cause', (json, cause) => {
  const scanner = newScanner();
  expect(() => add(scanner, json, 'addEvents')).toThrow(cause);
  expect(scanner.size).toBe(0);
});

test('messages that share a fixed buffer are read whole in any order, also with no gap between them', () =>
  fc.assert(
    fc.property(fc.array(fc.nat(4), { size: 'medium' }), fc.array(fc.nat(), { size: 'medium' }), (sizes, jumps) => {
      const texts = ['1', ...sizes.map((size, at) => (size === 0 ? `${at}` : `"${'é'.repeat(9 ** size)}"`))];
      const source = Bytes.of(Buffer.from(texts.join('')));
      const startOf = (at) => Buffer.byteLength(texts.slice(0, at).join(''));
      const order = [...texts.keys(), ...jumps.map((jump) => jump % texts.length)];
      const scanner = newScanner();
      for (const at of order) scanner.addValue(source, startOf(at), startOf(at + 1));
      expect(valuesOf(scanner)).toEqual(order.map((at) => JSON.parse(texts[at])));
    }),
    { numRuns: 30 },
  ));

test('a message of many megabytes is read, and so is the next', () => {
  const scanner = newScanner();
  for (const length of [5_000_000, 3]) add(scanner, `{"a":"${'x'.repeat(length)}","b":${length}}`);
  expect(valuesOf(scanner, 'b')).toEqual([5_000_000, 3]);
});
