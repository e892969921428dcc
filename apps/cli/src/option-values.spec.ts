import { expect, test } from 'vitest';
import { pairs } from './option-values.js';

test('a name that is given twice is refused, since the second would hide the first', () => {
  const add = pairs(String);
  expect(add('b=2=two', add('a=1'))).toEqual({ a: '1', b: '2=two' });
  expect(() => add('a=2', add('a=1'))).toThrow('"a" is given twice.');
});
