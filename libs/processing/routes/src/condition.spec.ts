import fc from 'fast-check';
import { expect, test } from 'vitest';
import { conditionOf } from './condition.js';
import { Message, senderOf } from '#streams/conditions';
import { recordOf, Trial } from './trial.js';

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
  const record = recordOf(Trial.parse({ condition, message: { ...SAMPLE, ...changes } }).message);
  const message = new Message(64);
  message.twins = new Map([[senderOf(record), { tags: { hall: 'A' } }]]);
  const value = conditionOf(condition, LIMITS).on(message);
  message.show(record);
  return value();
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

test.each([
  ['{"Hall":17.2,"Shed":nan}', '$body.Hall > 17 AND IS_NULL($body.Shed)', true],
  ['{"a":[[1,-inf],{"b":"\\u00e9"}]}', "$body.a[0][0] = 1 AND $body.a[1].b = 'é' AND IS_ARRAY($body.a[0])", true],
  ['[{"a":1},{"a":2}]', '$body[1].a = 2 AND NOT IS_DEFINED($body.a) AND NOT IS_DEFINED($body[2])', true],
  ['{"0":1,"a":"x"}', 'IS_DEFINED($body[0]) OR IS_DEFINED($body.a[0]) OR IS_DEFINED($contentType.a)', false],
  ['{"a":12345678901234567890,"b":{}}', '$body.a > 1e19 AND IS_OBJECT($body.b) AND IS_OBJECT($body)', true],
  ['{"a":1} and more', 'IS_DEFINED($body.a)', false],
  ['', 'IS_DEFINED($body)', false],
])('for the body %s, %s is %j', (body, condition, value) => expect(evaluate(condition, { body })).toBe(value));

test('a property is found in any letter case, but never under a name of the hub', () => {
  const properties = { GRÖSSE: 'a', 'tidegate-format': 'b' };
  expect(evaluate("[[grösse]] = 'a' AND NOT IS_DEFINED(tidegate-format)", { properties })).toBe(true);
});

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
