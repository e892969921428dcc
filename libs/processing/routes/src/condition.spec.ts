import fc from 'fast-check';
import { expect, test } from 'vitest';
import { conditionOf } from './condition.js';
import { messageOf, Trial } from './trial.js';

const LIMITS = { maxQueryBytes: 8192, maxQueryDepth: 32 };
const SAMPLE = {
  deviceId: 'pump',
  moduleId: 'valve',
  body: { Weather: { Temperature: 50, History: [{ Month: 'Feb' }] } },
  properties: { Level: 'hot', count: '12', flag: null, 'a.b': 'c', 'my-kind': 'x', 'iothub-connection-device-id': 'x' },
  systemProperties: { 'content-type': 'application/json', 'dt-subject': 'sensor', 'iothub-message-schema': 's' },
  enqueuedTime: '2030-01-31T08:00:00Z',
};

function evaluate(condition, changes = {}) {
  const message = messageOf(Trial.parse({ condition, message: { ...SAMPLE, ...changes } }).message, 64);
  message.twin = { tags: { hall: 'A' } };
  return conditionOf(condition, LIMITS).evaluate(message);
}

test.each([
  ['', true],
  ["level = 'hot'", true],
  ["level = 'HOT'", false],
  ['count > 5', undefined],
  ['AS_NUMBER(count) > 5', true],
  ['IS_DEFINED(flag) AND IS_NULL(flag)', true],
  ["[[a.b]] = 'c' AND my-kind = 'x' AND iothub-message-schema = 's'", true],
  ["$connectionDeviceId = 'pump' AND $iothub-connection-device-id = 'pump' AND $CONNECTIONMODULEID = 'valve'", true],
  ["$contentType = 'application/json' AND $dt-subject = 'sensor'", true],
  ["$enqueuedTime > '2030-01-31T07'", true],
  ['IS_DEFINED($messageId) OR IS_DEFINED(constructor)', false],
  ["$body.Weather.History[0].Month = 'Feb' AND $body.Weather.Temperature = 50", true],
  ['$body.weather.Temperature = 50', undefined],
  ["$twin.tags.hall = 'A'", true],
])('%s is %j', (condition, value) => expect(evaluate(condition)).toBe(value));

test.each([
  ["$contenType = 'x'", 'Did you mean "$contentType"?'],
  ['body.Data > 1', 'Begin with $body or $twin'],
  ['COUNT() > 1', 'A condition sees one message'],
  ["level = 'hot' level", 'column 15: Expected an operator or the end'],
])('%s is refused', (condition, message) => expect(() => evaluate(condition)).toThrow(message));

test('twins are read only for a condition that names them', () => {
  expect(['$Twin.tags.a', '[[$twin]]'].map((text) => conditionOf(text, LIMITS).readsTwin)).toEqual([true, false]);
});

const utf32 = (text) => Buffer.from(Uint32Array.from([...text], (character) => character.codePointAt(0)).buffer);

test.each([
  ['utf-8', (text) => Buffer.from(`${text}\0`)],
  ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['utf-16', (text) => Buffer.from(text, 'utf16le').swap16()],
  ['utf-32', utf32],
  ['utf-32', (text) => utf32(`\ufeff${text}`).swap32()],
])('a body in %s is read', (encoding, encode) => {
  const changes = { body: encode('{"a":"é🌡"}'), systemProperties: { 'content-encoding': encoding } };
  expect(evaluate('$body.a', changes)).toBe('é🌡');
});

test('no body makes a condition fail', () => {
  fc.assert(
    fc.property(fc.uint8Array(), fc.constantFrom('utf-8', 'utf-16', 'utf-32'), (body, encoding) => {
      const changes = { body, systemProperties: { 'content-encoding': encoding } };
      expect(evaluate("$body.a > 1 OR level = 'hot'", changes)).toBe(true);
    }),
    { numRuns: 500 },
  );
});
