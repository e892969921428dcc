import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Bytes } from './bytes.js';
import { isPlainText } from './plain-text.js';
import { areSame, copyBytes } from './words.js';

/** Eight of these often spell NaN, or a zero with either sign. */
const bytes = fc.array(fc.constantFrom(0, 0, 0, 0, 0x80, 0x7f, 0xf0, 0xff, 1), { maxLength: 40, size: 'max' });
const bytesOf = (codes) => new Bytes(Buffer.from([9, ...codes]));

test('bytes are copied and compared bit for bit', () =>
  fc.assert(
    fc.property(bytes, fc.nat(), fc.constantFrom(0x80, 1), (codes, place, bit) => {
      const from = bytesOf(codes);
      const to = bytesOf(codes.map(() => 5));
      copyBytes(from.view, 1, to.view, 1, codes.length);
      expect(to.buffer).toEqual(from.buffer);
      expect(areSame(from.view, 1, to.view, 1, codes.length)).toBe(true);
      to.buffer[1 + (place % codes.length)] ^= bit;
      expect(areSame(from.view, 1, to.view, 1, codes.length)).toBe(codes.length === 0);
    }),
    { numRuns: 2000 },
  ));

test('each byte is plain text, or is not, wherever it lies', () => {
  const codes = Array.from({ length: 256 }, (_, code) => code);
  const plain = codes.filter((code) => code >= 0x20 && code < 0x80 && code !== 0x22 && code !== 0x5c);
  for (let place = 0; place < 6; place++) {
    const isPlain = (code) => isPlainText(bytesOf([...Buffer.from('ab #]!')].with(place, code)), 1, 7);
    expect(codes.filter(isPlain)).toEqual(plain);
  }
});
