import { expect, test } from 'vitest';
import { idsOf, idsText, numberOf } from './typed';

test.each([
  ['', undefined],
  [' -18.5 ', -18.5],
  ['21,5', 21.5],
  ['0,125', 0.125],
  ['1200', 1200],
  ['1e-7', 1e-7],
  ['1,200', NaN],
  ['1,200.5', NaN],
  ['1 200', NaN],
  ['0x10', NaN],
  ['1e999', NaN],
])('"%s" is the number %s', (text, number) => expect(numberOf(text)).toBe(number));

test.each([
  [' , ', undefined],
  ['a, b', ['a', 'b']],
  ['a,b c,', ['a', 'b', 'c']],
  ['"a,b", c', ['a,b', 'c']],
])('"%s" names the devices %j, and so does its own spelling of them', (text, ids) => {
  expect([idsOf(text), idsOf(idsText(ids))]).toEqual([ids, ids]);
});
