import fc from 'fast-check';
import { expect, test } from 'vitest';
import { textAt } from './short-texts.js';

test('no text is taken for another that was read before', () => {
  const alike = fc.string({ unit: fc.constantFrom('\0', 'a', 'a', 'a', 'b'), maxLength: 44, size: 'max' });
  fc.assert(
    fc.property(fc.oneof(alike, fc.string({ unit: 'grapheme' })), (text) => {
      const bytes = Buffer.from(`<${text}>`);
      return textAt(bytes, 1, bytes.length - 1) === text && textAt(bytes, 1, bytes.length - 1) === text;
    }),
    { numRuns: 30_000 },
  );
});

test.each(['\xe4', 'abc\xe4', '\xe4bcdefgh'])('%j in Latin-1 is no text', (text) =>
  expect(textAt(Buffer.from(text, 'latin1'), 0, text.length)).toBeUndefined(),
);
