import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isoParts, wallMsOf } from './iso-8601.js';

function instantOf(text) {
  const parts = isoParts(text);
  return parts && wallMsOf(parts) - (parts.offsetMs ?? 0) + Number(`0.${parts.fraction}`) * 1000;
}

test.each([
  ['2026-01-01T0:01:01Z', '2026-01-01T00:01:01Z'],
  ['2026-1-2 3:4:5', '2026-01-02T03:04:05Z'],
  ['20260102T030405Z', '2026-01-02T03:04:05Z'],
  ['20260102t030405,25-0130', '2026-01-02T04:34:05.250Z'],
  ['2026-01-02T030405z', '2026-01-02T03:04:05Z'],
  ['2026-W01-1T10:00Z', '2025-12-29T10:00Z'],
  ['2026W537T1015Z', '2027-01-03T10:15Z'],
  ['2026-W02', '2026-01-05'],
  ['2024-366T12Z', '2024-12-31T12:00Z'],
  ['2026032', '2026-02-01'],
  ['2026-02', '2026-02-01'],
  ['2026', '2026-01-01'],
  ['2026-01-02T10.1Z', '2026-01-02T10:06Z'],
  ['2026-01-02T10:30,5125Z', '2026-01-02T10:30:30.750Z'],
  ['2026-12-31T24:00:00.000+01', '2026-12-31T23:00Z'],
  ['2016-12-31T23:59:60Z', '2017-01-01'],
  ['2026-01-02T10:00−05:30', '2026-01-02T15:30Z'],
  ['2026-01-02T10:00+1', '2026-01-02T09:00Z'],
  ['2026-01-02 10:00 GMT+5:30', '2026-01-02T04:30Z'],
  ['2026-01-02T10:00+01:00[Europe/Berlin]', '2026-01-02T09:00Z'],
  ['+002026-01-02T10:00Z', '2026-01-02T10:00Z'],
  ['0001-01-01', '0001-01-01'],
])('%s is %s', (text, usual) => expect(instantOf(text)).toBe(Date.parse(usual)));

test.each(
  `2026-02-29 2026-13 2026-366 2026-000 2025-W53-1 2026-W00 2026-W01-8 0000-01-01 202601 1234 12345612 2026-01T10:00
   2026-01-01T 2026-01-01T24:00:01 2026-01-01T24.5 2026-01-01T25 2026-01-01T10:60 2026-01-01T123 2026-01-01T10:00+130
   2026-01-01T10:00+24 2026-01-01T10:00[Europe/Berlin] 9999-12-31T24:00 +2026`.split(/\s+/),
)('%s is no time', (text) => expect(isoParts(text)).toBeUndefined());

test('forms that codes have too are marked', () => {
  const mayBeCode = (texts) => texts.split(' ').map((text) => isoParts(text).mayBeCode);
  expect(mayBeCode('2026 2026-01 2026-123 2026123 20260101 2026-1-1 2026-W01')).not.toContain(false);
  expect(mayBeCode('2026-01-01 2026-W01-1 20260101T10 2026-123T10:00')).not.toContain(true);
});

test('a day is the same by its month, its week and its place in the year', () => {
  const DAY_MS = 86_400_000;
  const ordinalOf = (date) => (date - Date.UTC(date.getUTCFullYear(), 0, 0)) / DAY_MS;
  const digits = (count, length) => String(count).padStart(length, '0');
  fc.assert(
    fc.property(fc.integer({ min: -20_000, max: 80_000 }), (days) => {
      const date = new Date(days * DAY_MS);
      const weekday = date.getUTCDay() || 7;
      const thursday = new Date((days + 4 - weekday) * DAY_MS);
      const forms = [
        date.toISOString().slice(0, 10),
        `${date.getUTCFullYear()}-${digits(ordinalOf(date), 3)}`,
        `${thursday.getUTCFullYear()}-W${digits(Math.ceil(ordinalOf(thursday) / 7), 2)}-${weekday}`,
      ];
      for (const form of forms)
        for (const text of [form, form.replaceAll('-', '')]) expect(instantOf(text)).toBe(+date);
    }),
    { numRuns: 1000 },
  );
});
