// Eclipse Tahu's own library writes the payloads, and reads what the hub sends.
import { deflateSync, gzipSync } from 'node:zlib';
import { get } from 'sparkplug-payload';
import { expect, test } from 'vitest';
import { ExactNumber } from '#core/base';
import { TaskMemory } from '../running/task-memory.js';
import { writePayload } from './payload.js';
import { readSparkplug } from './session.js';
import { metricsOf, metricValue } from './values.js';

const tahu = get('spBv1.0');
const bdSeq = (value) => ({ name: 'bdSeq', type: 'UInt64', value });

/** The memory goes through its stored form after each message. */
function node() {
  const stored = new Map();
  return (type, metrics, { seq, arrivalMs = 0, device, sender = 'gw', pack = (bytes) => bytes } = {}) => {
    const memory = new TaskMemory(stored);
    const payload = Buffer.from(pack(tahu.encodePayload({ timestamp: 5000, seq, metrics })));
    const topic = `spBv1.0/plant/${type}/edge${device ? `/${device}` : ''}`;
    const decoded = readSparkplug({ topic, payload, arrivalMs, sender }, memory);
    for (const [key, value] of memory.keep()) stored.set(key, value);
    return decoded;
  };
}

function born() {
  const send = node();
  send('NBIRTH', [bdSeq(3), { name: 'Node Control/Rebirth', type: 'Boolean', value: false }], { seq: 254 });
  const birth = send('DBIRTH', [{ name: 'Temp', alias: 0, type: 'Int16', value: -18 }], { seq: 255, device: 'f1' });
  return { send, birth };
}

test('a birth gives state and values, and data is read by its aliases, one reading for each time', () => {
  const { send, birth } = born();
  const time = '1970-01-01T00:00:05.000Z';
  expect(birth).toEqual({
    readings: [
      {
        device: 'plant.edge.f1',
        isOnline: true,
        route: { topic: 'spBv1.0/plant/DCMD/edge/f1', metricTypes: { Temp: 2 } },
      },
      { device: 'plant.edge.f1', time, fields: { Temp: -18 } },
    ],
  });
  const metrics = [
    { alias: 0, type: 'Int16', value: -20, timestamp: 1000 },
    { alias: 0, type: 'Int16', value: -21 },
  ];
  expect(send('DDATA', metrics, { seq: 0, device: 'f1' })).toEqual({
    readings: [
      { device: 'plant.edge.f1', time: '1970-01-01T00:00:01.000Z', fields: { Temp: -20 } },
      { device: 'plant.edge.f1', time, fields: { Temp: -21 } },
    ],
  });
});

test("a node's death takes its devices along, unless it is an earlier connection's", () => {
  const { send } = born();
  expect(send('NDEATH', [bdSeq(2)]).readings).toEqual([]);
  expect(send('NDEATH', [bdSeq(3)]).readings).toEqual(
    ['plant.edge', 'plant.edge.f1'].map((device) => ({ device, isOnline: false })),
  );
});

test('a gap or an unknown alias asks for a rebirth, at most every ten seconds', () => {
  const { send } = born();
  const data = (alias, seq, arrivalMs) =>
    send('DDATA', [{ alias, type: 'Int16', value: 1 }], { seq, arrivalMs, device: 'f1' });
  const gap = data(0, 5, 0);
  expect([gap.readings.length, gap.fault, gap.request.topic]).toEqual([1, undefined, 'spBv1.0/plant/NCMD/edge']);
  expect(tahu.decodePayload(gap.request.body).metrics).toMatchObject([
    { name: 'Node Control/Rebirth', type: 'Boolean', value: true },
  ]);
  expect(data(9, 6, 9999)).toEqual({ readings: [], fault: expect.stringMatching(/alias 9/) });
  expect(data(9, 7, 10_000).request).toBeDefined();
});

test("another sender's birth, and one from before the node's own, name no alias", () => {
  const { send } = born();
  const data = (more) => send('DDATA', [{ alias: 0, type: 'Int16', value: 1 }], { device: 'f1', ...more }).fault;
  expect(data({ seq: 0, sender: 'other' })).toMatch(/alias 0/);
  send('NBIRTH', [bdSeq(4)], { seq: 0 });
  expect(data({ seq: 1 })).toMatch(/alias 0/);
});

test.each([gzipSync, deflateSync])('a compressed payload is read', (compress) => {
  const pack = (bytes) => tahu.encodePayload({ uuid: 'SPBV1.0_COMPRESSED', body: compress(bytes) });
  expect(node()('NBIRTH', [{ name: 'a', type: 'Int8', value: 1 }], { seq: 0, pack }).readings[1].fields).toEqual({
    a: 1,
  });
});

test.each([
  ['Int8', -1, -1],
  ['Int32', -(2 ** 31), -(2 ** 31)],
  ['Int64', -5, -5],
  ['UInt32', 2 ** 32 - 1, 2 ** 32 - 1],
  ['UInt64', 2 ** 60, new ExactNumber('1152921504606846976')],
  ['Float', -18.4, -18.4],
  ['Double', NaN, null],
  ['Boolean', false, false],
  ['String', '', ''],
  ['DateTime', 1000, '1970-01-01T00:00:01.000Z'],
  ['Bytes', Buffer.of(1), 'AQ=='],
  ['Int8', null, null],
  ['DataSet', { numOfColumns: 1, columns: ['a'], types: ['Int8'], rows: [[-1]] }, [{ a: -1 }]],
  ['Template', { metrics: [{ name: 'a', type: 'Int8', value: -1 }] }, { a: -1 }],
])('a %s of %j is read', (type, value, expected) => {
  expect(node()('NBIRTH', [{ name: 'm', type, value }], { seq: 0 }).readings[1].fields).toEqual({ m: expected });
});

test.each([
  [{ intValue: 255 }, 1, -1],
  [{ bytesValue: Buffer.from('ff7f', 'hex') }, 22, [-1, 127]],
  [{ bytesValue: Buffer.from('feff0100', 'hex') }, 27, [65_534, 1]],
  [{ bytesValue: Buffer.from('0000c03f', 'hex') }, 30, [1.5]],
  [{ bytesValue: Buffer.from('03000000a0', 'hex') }, 32, [true, false, true]],
  [{ bytesValue: Buffer.from('a\0é\0') }, 33, ['a', 'é']],
  [{ bytesValue: Buffer.from('e803000000000000', 'hex') }, 34, ['1970-01-01T00:00:01.000Z']],
  [{ intValue: 1, properties: { keys: ['Quality'], values: [{ intValue: 0 }] } }, 3, null],
])('%j of the type %i, as other clients send it, is %j', (metric, type, expected) =>
  expect(metricValue(metric, type)).toEqual(expected),
);

test('a command gets the types of the birth', () => {
  const types = { Set: 2, Gain: 9, On: 11, Mode: 12 };
  const { metrics } = tahu.decodePayload(
    writePayload({ metrics: metricsOf({ Set: -20, Gain: 2, On: true, Mode: 'eco' }, types) }),
  );
  expect(metrics.map(({ type, value }) => `${type} ${value}`)).toEqual([
    'Int16 -20',
    'Float 2',
    'Boolean true',
    'String eco',
  ]);
  for (const command of [{ Set: 40_000 }, { Set: 1.5 }, { On: 1 }])
    expect(() => metricsOf(command, types)).toThrow('cannot take');
  expect(() => metricsOf({ toString: 1 }, types)).toThrow('no metric "toString"');
});
