import { expect, test } from 'vitest';
import { replaceKeys } from './key-pair.js';

const pair = (words) => ({ primaryKey: words.split(' ')[0], secondaryKey: words.split(' ')[1] });

test.each([
  ['AAAA BBBB', 'CCCC BBBB', 'CCCC BBBB'],
  ['AAAA BBBB', 'AAAA CCCC', 'AAAA CCCC'],
  ['AAAA AAAA', 'AAAA AAAA', 'AAAA AAAA'],
  ['AAAA AAAA', 'CCCC AAAA', 'CCCC fresh'],
  ['AAAA AAAA', 'AAAA CCCC', 'fresh CCCC'],
  ['AAAA AAAA', 'CCCC DDDD', 'CCCC DDDD'],
  ['AA== AB==', 'CCCC AB==', 'CCCC fresh'],
])('the keys %s, changed to %s, become %s', (before, wanted, after) => {
  expect(replaceKeys(pair(before), pair(wanted), () => 'fresh')).toEqual(pair(after));
});
