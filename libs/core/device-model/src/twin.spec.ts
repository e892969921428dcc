import fc from 'fast-check';
import { expect, test } from 'vitest';
import { changeTwin, membersOf, newTwin } from './twin.js';

const [EARLY, LATE] = [new Date(0), new Date(1000)];
const changed = (before, change) => changeTwin(newTwin({ desired: before }, EARLY), change, LATE);
const nested = (depth) => (depth === 0 ? 1 : { n: nested(depth - 1) });

test.each([
  [{ a: 1 }, { b: 2 }, { a: 1, b: 2 }],
  [{ a: { x: 1, y: 2 } }, { a: { y: null, z: { gone: null } } }, { a: { x: 1, z: {} } }],
  [{ a: [1, 2] }, { a: [3] }, { a: [3] }],
  [{ a: 1 }, { a: { b: 2 } }, { a: { b: 2 } }],
  [{ a: 1 }, { a: null, $version: 77, $metadata: {} }, {}],
  [{}, JSON.parse('{"__proto__":{"a":1}}'), JSON.parse('{"__proto__":{"a":1}}')],
])('%j patched with %j', (before, desired, after) => {
  const { twin } = changed(before, { desired });
  expect([JSON.stringify(membersOf(twin.desired)), twin.desired.$version]).toEqual([JSON.stringify(after), 2]);
});

test('metadata mirrors the tree, and changes along the path of a patch alone', () => {
  const early = { $lastUpdated: EARLY.toISOString(), $lastUpdatedVersion: 1 };
  const late = { $lastUpdated: LATE.toISOString(), $lastUpdatedVersion: 2 };
  const { twin } = changed({ a: { x: 1, y: 1 }, b: 1, c: { z: 1 }, d: 1 }, { desired: { a: { y: 2 }, c: 3, d: null } });
  expect(twin.desired.$metadata).toEqual({ ...late, a: { ...late, x: early, y: late }, b: early, c: late });
});

test("a report raises the twin's version, and leaves its etag", () => {
  expect(changed({}, { reported: { a: 1 } }).twin).toMatchObject({
    version: 2,
    etag: 1,
    desired: { $version: 1 },
    reported: { $version: 2 },
  });
  expect(changed({}, { tags: { a: 1 } }).twin).toMatchObject({ version: 2, etag: 2, desired: { $version: 1 } });
});

test.each([
  ['depth', nested(11), nested(12), /10 deep/],
  ['names', { ['k'.repeat(1024)]: 1 }, { ['k'.repeat(1025)]: 1 }, /1024 bytes/],
  ['texts', { a: 'é'.repeat(2048) }, { a: 'é'.repeat(2049) }, /4096 bytes/],
  ['numbers', { a: -(2 ** 52) }, { a: 2 ** 52 }, /2\^52/],
  ['size', { a: 'x'.repeat(4095), b: 'x'.repeat(4095) }, { a: 'x'.repeat(4095), b: 'x'.repeat(4096) }, /8193 bytes/],
  ['empty things', { a: Array(8191).fill([]) }, { a: Array(8192).fill([]) }, /8193 bytes/],
  ['nulls', { a: { b: null } }, { a: [{ b: null }] }, /tags\.a\.0\.b: An array/],
  ['characters', { 'a-b_é': '😀' }, { a: { $b: 1 } }, /tags\.a\.\$b: A name/],
])('the limit on %s', (_, fit, unfit, cause) => {
  expect(changed({}, { tags: fit }).twin.version).toBe(2);
  expect(() => changed({}, { tags: unfit })).toThrow(cause);
});

test('the patch that a replacement sends leads a device from the old document to the new', () => {
  const { document } = fc.letrec((tie) => ({
    document: fc.dictionary(
      fc.constantFrom('a', 'b', 'constructor'),
      fc.oneof({ maxDepth: 3 }, fc.nat(), fc.array(fc.nat()), tie('document')),
      { noNullPrototype: true },
    ),
  }));
  fc.assert(
    fc.property(document, document, (before, desired) => {
      const { twin, patches } = changed(before, { desired, replaces: true });
      const onDevice = changed(before, { desired: patches.desired }).twin;
      expect([membersOf(twin.desired), membersOf(onDevice.desired)]).toEqual([desired, desired]);
    }),
  );
});
