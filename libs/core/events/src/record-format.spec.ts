import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Bytes } from '#core/scanner';
import { ByteReader, ByteWriter, varintSize } from './bytes.js';
import { eventViewJson } from './event-view.js';
import { decodeHeaders, encodeHeaders, findHeader } from './headers.js';
import { RecordView } from './record-cursor.js';
import { deviceHeaders, deviceIdOf, identityIn, isBackfill, originOf, propertiesOf } from './record-format.js';

const sender = { deviceId: 'dev1', generationId: '42' };
const record = (application = [], body = Buffer.alloc(0)) => {
  const headers = deviceHeaders(sender, { system: { 'message-id': 'm' }, application });
  return { stream: 'telemetry', partition: 0, offset: 0, arrivalMs: 0, key: null, body, headers };
};

test('varints read back, at the size foretold', () => {
  fc.assert(
    fc.property(fc.integer(), (value) => {
      const bytes = new ByteWriter(1).varint(value).finish();
      expect([new ByteReader(bytes).varint(), bytes.length]).toEqual([value, varintSize(value)]);
    }),
  );
});

test('headers read back, whole and one at a time', () => {
  const header = fc.tuple(fc.string({ minLength: 1, unit: 'grapheme' }), fc.option(fc.string({ unit: 'grapheme' })));
  fc.assert(
    fc.property(fc.uniqueArray(header, { selector: ([name]) => name }), (headers) => {
      const encoded = encodeHeaders(headers);
      expect(decodeHeaders(encoded)).toEqual(headers);
      for (const [name, value] of headers)
        expect(findHeader(encoded, new Bytes(Buffer.from(name)))).toBe(value ?? undefined);
    }),
  );
});

test('format 1 of a device record', () => {
  expect(decodeHeaders(record([['level', 'hot']]).headers)).toEqual([
    ['tidegate-format', '1'],
    ['iothub-connection-device-id', 'dev1'],
    ['iothub-connection-auth-generation-id', '42'],
    ['iothub-connection-auth-method', '{"scope":"device","type":"sas","issuer":"iothub"}'],
    ['iothub-message-source', 'Telemetry'],
    ['message-id', 'm'],
    ['level', 'hot'],
  ]);
});

test("a device cannot set the hub's headers, and what it tried is kept apart", () => {
  const names = [
    'iothub-connection-device-id',
    'IoTHub-Connection-Module-Id',
    'tidegate-origin',
    'tidegate-backfill',
    'message-id',
  ];
  const forged = record(names.map((name) => [name, 'forged']));
  const { properties, systemProperties } = propertiesOf(forged);
  expect([deviceIdOf(forged), originOf(forged), isBackfill(forged)]).toEqual(['dev1', undefined, false]);
  expect(Object.values(systemProperties)).not.toContain('forged');
  expect(Object.keys(properties)).toEqual(names.map((name) => `iothub-app-${name}`));
});

test.each([
  ['{"n":\n12345678901234567890}\n\0', '"body":{"n": 12345678901234567890}}'],
  ['hot "room"', '"body":"hot \\"room\\""}'],
  ['1,"deviceId":"other"', '"body":"1,\\"deviceId\\":\\"other\\""}'],
  [[0xff, 0x00], '"bodyBase64":"/wA="}'],
  ['['.repeat(65) + ']'.repeat(65), `"body":"${'['.repeat(65)}${']'.repeat(65)}"}`],
])('the body %j is shown without loss', (body, ending) => {
  const json = eventViewJson(record([], Buffer.from(body)), 64);
  expect(json.slice(-ending.length)).toBe(ending);
  expect(JSON.parse(json).deviceId).toBe('dev1');
});

test.each([
  [{ deviceId: 'oven' }, ['oven', null]],
  [{ deviceId: 'ö'.repeat(100), moduleId: 'probe' }, ['ö'.repeat(100), 'probe']],
])('the identity of %j is found in a record and in its view', (sender, expected) => {
  const application = [['iothub-connection-module-id', 'forged']];
  const headers = deviceHeaders({ ...sender, generationId: '1' }, { system: {}, application });
  const record = {
    stream: 'telemetry',
    partition: 0,
    offset: 0,
    arrivalMs: 0,
    key: null,
    body: Buffer.from('{}'),
    headers,
  };
  for (const each of [record, RecordView.of(record)]) expect(identityIn(each, (...ids) => ids)).toEqual(expected);
});
