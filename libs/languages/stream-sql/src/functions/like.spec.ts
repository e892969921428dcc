import fc from 'fast-check';
import { expect, test } from 'vitest';
import { likeLocator, likeMatcher } from './like.js';

test.each([
  ['', '', true],
  ['%', '', true],
  ['_', '\n', true],
  ['a%a', 'a', false],
  ['a.c', 'abc', false],
  ['100[%]', '100%', true],
  ['100[%]', '1000', false],
  ['[[]a]', '[a]', true],
  ['[a-]', '-', true],
  ['[\\^]', '^', true],
  ['[^]', '^', true],
  ['[c-a]', 'b', false],
  ['a[', 'a[', true],
  ['A%', 'abc', false],
])('%j on %j gives %s', (pattern, text, matches) => {
  expect(likeMatcher(pattern, false)(text)).toBe(matches);
});

test('letter case is ignored on request', () => {
  expect(['Å%', '%[A-C]', 'åB'].map((pattern) => likeMatcher(pattern, true)('ÅB'))).toEqual([true, true, true]);
});

test('patterns match as they do when every choice is tried', () => {
  const ALLOWED = { a: 'a', b: 'b', _: 'abc', '[a-b]': 'ab', '[^a]': 'bc' };
  const matches = ([token, ...rest], text) => {
    if (token === undefined) return text === '';
    if (token === '%') return matches(rest, text) || (text !== '' && matches([token, ...rest], text.slice(1)));
    return text !== '' && ALLOWED[token].includes(text[0]) && matches(rest, text.slice(1));
  };
  const tokens = fc.array(fc.constantFrom('%', '%', ...Object.keys(ALLOWED)), { maxLength: 6 });
  fc.assert(
    fc.property(tokens, fc.string({ unit: fc.constantFrom(...'abc'), maxLength: 7 }), (tokens, text) => {
      expect(likeMatcher(tokens.join(''), false)(text)).toBe(matches(tokens, text));
      const start = [...text].findIndex((_, at) => matches(['a', ...tokens], text.slice(at)));
      expect(likeLocator(`%a${tokens.join('')}`)(text)).toBe(start);
    }),
    { numRuns: 5000 },
  );
});

test('a pattern on which backtracking would never end is answered', () => {
  expect(likeMatcher(`${'%a_'.repeat(100)}%b%`, false)('a'.repeat(100_000))).toBe(false);
});

test('patterns are limited in length', () => {
  expect(likeMatcher('_'.repeat(8000), false)('a'.repeat(8000))).toBe(true);
  expect(likeMatcher('[^b]'.repeat(2000), false)('a'.repeat(2000))).toBe(true);
  expect(() => likeMatcher('_'.repeat(8001), false)).toThrow('longer than the limit');
});
