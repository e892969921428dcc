import { expect, test } from 'vitest';
import { TidegateError } from '#core/base';
import { wordsOf } from './remedies.js';

test.each([
  ['stream.not_found', undefined, {}, 'No. See `tidegate stream list`.'],
  ['dead_letter.not_found', undefined, {}, 'No. See `tidegate dead-letter list`.'],
  ['definition.not_found', 'Did you mean "a"?', {}, 'No. Did you mean "a"?'],
  ['file.not_found', undefined, {}, 'No.'],
  ['job.invalid', 'Give "from".', { member: 'from' }, 'No. Give --from.'],
  ['job.invalid', 'Mend it.', { member: 'other' }, 'No. Mend it.'],
  ['input.invalid', undefined, { subject: 'body', faults: [{ member: 'a.b', message: 'Wrong' }] }, 'a.b: Wrong.'],
])('%s with the remedy %j and %j is worded for the command line', (code, remedy, blame, words) =>
  expect(wordsOf(new TidegateError(code, 'No.', remedy, blame))).toBe(words),
);

test('the remedy for a query goes before its excerpt', () =>
  expect(
    wordsOf(new TidegateError('query.invalid', 'No.\n  FROM a\n       ^', '', { member: 'files', subject: 'a' })),
  ).toBe('No. Give its file as --input a=FILE.\n  FROM a\n       ^'));
