import fc from 'fast-check';
import { expect, test } from 'vitest';
import { range } from '#testing';
import { messageOf } from './message.js';
import { assertPlaceholders } from './placeholders.js';
import { assertJsonTemplate, fillJson, fillText, looksLikeJson } from './template.js';
import { testNotice } from './test-notice.js';

const BERLIN = { timeZone: 'Europe/Berlin' };
const notice = (members) => ({
  ...testNotice('any', new Date('2030-01-31T07:00:00Z')),
  ...{ notice: 'raised', id: 1, rule: 'warm', deviceId: 'f1', severity: 'major', message: 'Temp is -12.5, above -18' },
  ...{ cause: { Temp: -12.5 }, peak: -11 },
  ...members,
});
const CLEARED = { notice: 'cleared', state: 'cleared', clearedAt: '2030-07-01T07:00:00Z' };
const anyText = fc.oneof(
  fc.string({ unit: 'binary', maxLength: 3000, size: 'max' }),
  fc.string({ unit: fc.constantFrom('"', '\\', '\r\n', '{rule}', '$&', '=?', '\u2028', '\ud800', 'é') }),
);

test.each([
  [{}, 'Alarm (major): warm on f1\nTemp is -12.5, above -18\nSince 31 Jan 2030, 08:00:00 CET'],
  [
    CLEARED,
    'Cleared: warm on f1\nTemp is -12.5, above -18\nFrom 31 Jan 2030, 08:00:00 CET to 1 Jul 2030, 09:00:00 CEST',
  ],
  [
    { notice: 'escalated', rule: '$hub', deviceId: null, message: 'The disk fills' },
    'Not acknowledged (major): the hub\nThe disk fills\nSince 31 Jan 2030, 08:00:00 CET',
  ],
])('the default template words %j', (members, text) =>
  expect(messageOf(BERLIN, [notice(members)])).toMatchObject({ text, title: text.split('\n')[0] }),
);

test('a text has times with their zone, the fields of the cause, and nothing for what is missing', () => {
  const template = '{raisedAt}|{clearedAt}|{cause.Temp}|{cause.constructor}|{cause}';
  expect(fillText({ template, timeZone: 'UTC' }, notice())).toBe('31 Jan 2030, 07:00:00 UTC||-12.5||{"Temp":-12.5}');
});

test('a template that comes out empty gives way to the default one', () =>
  expect(messageOf({ ...BERLIN, template: '{note}' }, [notice()]).text).toMatch(/^Alarm .* CET$/s));

test.each([
  ['{deviceID}', assertPlaceholders, 'Did you mean "deviceId"?'],
  ['{temperature}', assertPlaceholders, 'as in {cause.Temp}'],
  ['{{deviceId}}', assertPlaceholders, 'Write a placeholder as {deviceId}.'],
  ['{"a": ["{mesage}"]}', assertJsonTemplate, 'Did you mean "message"?'],
  ['{"peak": {peak}}', assertJsonTemplate, 'within a string'],
])('%s is refused', (template, assert, remedy) =>
  expect(() => assert(template)).toThrow(expect.objectContaining({ remedy: expect.stringContaining(remedy) })),
);

test.each([
  ['{"a": {peak}}', true],
  [' [ {"a": 1}]', true],
  ['[{severity}] "{message}"', false],
  ['{state}', false],
])('whether %s is meant as JSON', (template, isJson) => expect(looksLikeJson(template)).toBe(isJson));

test("a device's text stays one value of a JSON template", () => {
  const template = '{"{id}": "{peak}", "text": "<{message}>", "all": ["{message}", "{cause}", "{note}", 1]}';
  assertJsonTemplate(template);
  fc.assert(
    fc.property(anyText, (message) => {
      expect(JSON.parse(fillJson({ ...BERLIN, template }, notice({ message })))).toEqual({
        '{id}': -11,
        text: `<${message}>`,
        all: [message, { Temp: -12.5 }, null, 1],
      });
    }),
  );
});

test("a device's text adds no line, begins no encoded word, and keeps within the limits", () =>
  fc.assert(
    fc.property(anyText, fc.integer({ min: 1, max: 12 }), (said, many) => {
      const notices = range(many).map((id) => notice({ id, rule: `rule-${id}`, deviceId: said, message: said }));
      const { title, text } = messageOf(BERLIN, notices);
      expect(title).not.toMatch(/[\p{Cc}\u2028]|=\?/u);
      expect(text).not.toMatch(/[\r\u2028]/);
      expect(text.isWellFormed()).toBe(true);
      expect(text.split('\n').length).toBeLessThanOrEqual(many === 1 ? 3 : 19);
      expect(Buffer.byteLength(text)).toBeLessThanOrEqual(3000);
      expect(Buffer.byteLength(title)).toBeLessThanOrEqual(250);
    }),
  ));

test('a digest counts all, and lists first the gravest that are still active', () => {
  const notices = [
    notice({ id: -1, severity: 'critical', rule: 'door' }),
    ...range(10_000).map((id) => notice({ id, deviceId: `f${id}` })),
    notice({ id: -1, severity: 'critical', rule: 'door', ...CLEARED }),
    notice({ id: -2, severity: 'critical', rule: 'fire', deviceId: 'hall' }),
  ];
  const { text, severity } = messageOf({ ...BERLIN, template: '{rule}\n{deviceId}' }, notices);
  expect(severity).toBe('critical');
  expect(text.split('\n')).toEqual([
    'Alarms: 10,002 raised, 1 cleared',
    'fire: 1 raised',
    'warm: 10,000 raised',
    'door: 1 raised, 1 cleared',
    '',
    'fire · hall',
    ...range(9).map((id) => `warm · f${id}`),
    "And 9,993 more. The console's page of alarms has them all.",
  ]);
});
