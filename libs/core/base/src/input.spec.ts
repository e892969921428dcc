import { expect, test } from 'vitest';
import { z } from 'zod';
import { parseInput, wholeNumber } from './input.js';

test.each([
  [z.int(), 1.5, 'Expected a whole number'],
  [z.number(), '24', 'Expected a number'],
  [z.number(), NaN, 'Expected a number'],
  [z.number(), undefined, 'It is missing. Expected a number'],
  [z.int().min(1), 0, 'Expected at least 1'],
  [z.number().positive(), 0, 'Expected more than 0'],
  [z.int().max(1024), 1025, 'Expected at most 1024'],
  [z.string().min(1), '', 'Expected at least 1 character'],
  [z.array(z.int()).max(2), [1, 2, 3], 'Expected at most 2 items'],
  [z.enum(['keep', 'reset', 'drop']), 'secret', 'Expected "keep", "reset" or "drop"'],
  [z.int().min(1, 'Its own words'), 0, 'Its own words'],
  ...['0', '11', '1.5', 'ten', '', '1e30'].map((text) => [
    wholeNumber(1, 10),
    text,
    'Expected a whole number from 1 to 10',
  ]),
  [wholeNumber(0), '-1', 'Expected a whole number of at least 0'],
])('a fault is told in plain words (%#)', (schema, value, message) =>
  expect(() => parseInput(z.object({ size: schema }), { size: value }, 'body')).toThrow(
    expect.objectContaining({ code: 'input.invalid', message: `Invalid body. size: ${message}.` }),
  ),
);
