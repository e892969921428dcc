import { expect, test } from 'vitest';
import { merged } from './merge';

test.each([
  ['both changes stay', { a: 1, b: 1 }, { a: 2, b: 1 }, { a: 1, b: 3 }, { a: 2, b: 3 }],
  ['mine wins a clash', { a: 1 }, { a: 2 }, { a: 3 }, { a: 2 }],
  ['both removals stay', { a: 1, b: 1 }, { b: 1 }, { a: 1 }, {}],
  ['members merge at any depth', { o: { a: 1 } }, { o: { a: 2 } }, { o: { a: 1, b: 1 } }, { o: { a: 2, b: 1 } }],
  ['a list is one value', { l: [1] }, { l: [1, 2] }, { l: [1, 3] }, { l: [1, 2] }],
  ['another order is no change', { l: [{ a: 1, b: 2 }] }, { l: [{ b: 2, a: 1, c: undefined }] }, { l: [] }, { l: [] }],
])('%s', (_, before, mine, theirs, both) => expect(merged(before, mine, theirs)).toEqual(both));
