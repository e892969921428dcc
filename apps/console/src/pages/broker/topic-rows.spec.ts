import { expect, test } from 'vitest';
import { rowsOf } from './topic-rows';

const TOPICS = ['plant/north/f10/temp', 'plant/north/f2', 'plant/north/f2/temp', '/a'].map((topic) => ({ topic }));
const shown = (isOpen) =>
  rowsOf(TOPICS, isOpen).map(({ depth, name, below, message }) => [depth, name, below, message?.topic]);

test('levels with one child share a row, and numbers sort as numbers', () => {
  expect(shown(() => true)).toEqual([
    [0, '/a', 0, '/a'],
    [0, 'plant/north', 3, undefined],
    [1, 'f2', 1, 'plant/north/f2'],
    [2, 'temp', 0, 'plant/north/f2/temp'],
    [1, 'f10/temp', 0, 'plant/north/f10/temp'],
  ]);
});

test('a closed row hides all below it', () => {
  expect(shown(({ path }) => path !== 'plant/north').map(([, name]) => name)).toEqual(['/a', 'plant/north']);
});
