import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { DecoderTerms } from '#core/api';
import { ExactNumber } from '#core/base';
import { TaskMemory } from '../running/task-memory.js';
import { Decoding } from './decoding.js';
import { arrivalTime, bodyOf } from './event-body.js';

const decodingOf = (terms) => Decoding.of(DecoderTerms.parse(terms), 64);
const run = (decoding, topic, body) =>
  decoding.decode({ topic, payload: Buffer.from(body), arrivalMs: 1000, sender: 'gw' }, new TaskMemory());
const decode = async (terms, body, topic = 'p/f1') =>
  run(await decodingOf({ topic: 'p/{device}', ...terms }), topic, body);
const fieldsOf = async (...call) => {
  const { readings, fault } = await decode(...call);
  return fault ?? readings.map(({ fields }) => fields);
};

describe('a bare value', () => {
  test.each([
    ['-18.4', { value: -18.4 }],
    [' -18,4\r\n', { value: -18.4 }],
    ['+007.50\0', { value: 7.5 }],
    ['−3', { value: -3 }],
    ['.5', { value: 0.5 }],
    ['"21.5"', { value: 21.5 }],
    ['0,125', { value: 0.125 }],
    ['12345678901234567890', { value: new ExactNumber('12345678901234567890') }],
    ['nan', { value: null }],
    ['OPEN', { text: 'OPEN' }],
    ['-', { text: '-' }],
  ])('%j is %j', async (body, fields) => expect(await fieldsOf({}, body)).toEqual([fields]));

  test('it can be named by a level, and the other levels are fields', async () => {
    const terms = { topic: 'p/{site}/{device}/{measure}', field: '{measure}' };
    expect((await decode(terms, 'TRUE', 'p/north/f 1/door')).readings).toEqual([
      { device: 'f_1', fields: { door: true, site: 'north' } },
    ]);
  });

  test.each([
    ['1,200', /decimals or thousands/],
    [[0xff, 1], /not text.*script/],
    ['{"a":', /JSON/],
    ['[1]', /JSON object/],
  ])('%j is refused', async (body, fault) => expect(await fieldsOf({}, body)).toMatch(fault));

  test.each([
    ['Online', true],
    ['OFFLINE\n', false],
    ['{"state": "offline"}', false],
  ])('%j is a state, whatever the format', async (body, isOnline) => {
    for (const terms of [{}, { columns: ['a', 'b'] }, { format: 'chirpstack' }])
      expect(await decode(terms, body)).toEqual({ readings: [{ device: 'f1', isOnline }] });
  });
});

describe('CSV', () => {
  const terms = { topic: 'log', columns: ['device', 'temp', '', 'door'] };

  test.each([
    '007,-18.4,x,open',
    '007;-18,4;x;open;',
    '"007"\t-18.4\t\topen\r\n\r\n',
    'Device,TEMP,other,door\n007, -18.4 ,"a,b",open',
  ])('%j', async (body) => {
    expect((await decode(terms, body, 'log')).readings).toEqual([
      { device: '007', fields: { device: '007', temp: -18.4, door: 'open' } },
    ]);
  });

  test('each line is an event, and a short one refuses them all', async () => {
    expect(await fieldsOf(terms, 'a,1,,\nb,ovf,,', 'log')).toMatchObject([{ temp: 1, door: null }, { temp: null }]);
    expect(await fieldsOf(terms, 'a,1,,\nb,2', 'log')).toBe('The line "b,2" has 2 cells, and the decoder 4 columns.');
    expect(await fieldsOf(terms, ',1,,', 'log')).toBe('The message has no "device" for "{device}".');
  });

  test("a state on a topic that names no device is the sender's", async () => {
    expect((await decode(terms, 'Offline', 'log')).readings).toEqual([{ isOnline: false }]);
  });
});

describe('JSON', () => {
  test.each([
    [{ temp: 't' }, '{"T":1,"other":2}', { temp: 1, other: 2 }],
    [{ temp: { from: 't', scale: 0.1 } }, '{"t":-184}', { temp: -18.4 }],
    [{ t: { scale: 0.1, offset: -40 } }, '{"t":"401"}', { t: 0.1 }],
    [{ t: { scale: 0.1 } }, '{"t":nan}', { t: null }],
    [{ temp: 'DS.values.1' }, '{"DS":{"values":[1,2]}}', { temp: 2, DS: { values: [1, 2] } }],
    [{ a: 'b', b: 'a' }, '{"a":1,"b":2}', { a: 2, b: 1 }],
    [{ temp: 'constructor' }, '{"other":2}', { other: 2 }],
  ])('%j makes %s into %j', async (fields, body, expected) =>
    expect(await fieldsOf({ fields }, body)).toEqual([expected]),
  );

  test('a word cannot be scaled', async () => {
    expect(await fieldsOf({ fields: { t: { scale: 2 } } }, '{"t":"hot"}')).toBe(
      '"t" cannot be scaled, since it is "hot".',
    );
  });

  test('fields can name the device and its command topic, and commands are not decoded', async () => {
    const terms = { topic: 'p/{site}/#', device: '{site}-{id}', commandTopic: 'p/{site}/set/{id}' };
    expect((await decode(terms, '[{"id":1},{"id":2}]', 'p/n/up')).readings).toMatchObject([
      { device: 'n-1', route: { topic: 'p/n/set/1' } },
      { device: 'n-2', route: { topic: 'p/n/set/2' } },
    ]);
    expect(await decode(terms, 'ON', 'p/n/set/1')).toEqual({ readings: [] });
    expect((await decode(terms, '{"id":"#"}', 'p/n/up')).readings[0].route).toBeUndefined();
  });

  test('an event has its device, its time and its tags, which no message can change', () => {
    const fields = { device: 'other', site: 'claimed', t: 1 };
    const body = bodyOf(
      { fields },
      { id: 'f1', tags: { place: { site: 'north' } } },
      ['place.site', 'none'],
      arrivalTime(0, 1002),
    );
    expect(body).toEqual({ device: 'f1', time: '1970-01-01T00:00:00.001002Z', site: 'north', t: 1 });
  });
});

describe('LoRaWAN', () => {
  const script =
    'function decodeUplink({ bytes, fPort, recvTime }) { return { data: { t: (bytes[0] << 8 | bytes[1]) / 10, fPort, at: +recvTime } }; }';
  const stack = (uplink_message) =>
    JSON.stringify({
      end_device_ids: { device_id: 'f1' },
      received_at: '1970-01-01T00:00:02.123456789Z',
      uplink_message,
    });
  const STACK = { format: 'things-stack', topic: undefined };
  const UP = 'v3/app@ttn/devices/f1/up';

  test("The Things Stack's own decoding is taken, with the best radio", async () => {
    const uplink = stack({
      f_port: 2,
      frm_payload: 'ALg=',
      decoded_payload: { t: 18.4 },
      rx_metadata: [{ rssi: -90, snr: 2 }, { rssi: -70 }],
    });
    expect((await decode(STACK, uplink, UP)).readings).toEqual([
      {
        device: 'f1',
        time: '1970-01-01T00:00:02.123456789Z',
        fields: { application: 'app@ttn', fPort: 2, fCnt: 0, rssi: -70, snr: 0, t: 18.4 },
        route: { topic: 'v3/app@ttn/devices/f1/down/push' },
      },
    ]);
  });

  test('a script outranks it, and an uplink with no frame is only a sign of life', async () => {
    expect(
      await fieldsOf({ ...STACK, script }, stack({ f_port: 2, frm_payload: 'ALg=', decoded_payload: { t: 0 } }), UP),
    ).toMatchObject([{ t: 18.4, fPort: 2, at: 2123 }]);
    expect(await fieldsOf({ ...STACK, script }, stack({}), UP)).toEqual([undefined]);
  });

  test("ChirpStack's frame is shown in hexadecimal if nothing decodes it", async () => {
    const uplink = JSON.stringify({ deviceInfo: { devEui: '01ab' }, fPort: 1, fCnt: 7, data: 'ALg=' });
    const terms = { format: 'chirpstack', topic: undefined };
    expect(await fieldsOf(terms, uplink, 'application/1/device/01ab/event/up')).toEqual([
      { application: '1', fPort: 1, fCnt: 7, payload: '00b8' },
    ]);
    expect(await fieldsOf(terms, '{}', 'application/1/device/01ab/event/up')).toMatch(/no uplink of ChirpStack/);
  });

  test.each([
    [script, [{ t: 18.4, fPort: 1, at: 1000 }]],
    ['function Decoder(bytes, port) { return { port }; }', [{ port: 1 }]],
    ['function Decode(port, bytes) { return { first: bytes[1] }; }', [{ first: 184 }]],
    [
      'const decodeUplink = () => ({ data: { seen: typeof process + typeof require } });',
      [{ seen: 'undefinedundefined' }],
    ],
  ])('%s decodes plain bytes', async (source, fields) =>
    expect(await fieldsOf({ script: source }, [0, 184])).toEqual(fields),
  );

  test.each([
    ['return { errors: ["Bad length."] };', /refused it: Bad length/],
    ['return 7;', /no object/],
    ['\nreturn input.a.b;', /failed: .*line 2/],
    ['for (;;) try { for (;;); } catch {}', /more than 500 ms/],
    ['for (const all = []; ; ) all.push(new Uint8Array(1e6));', /more than 16 MB/],
  ])('%j costs only its own message', async (body, fault) => {
    const decoding = await decodingOf({
      topic: 'p',
      script: `function decodeUplink(input) { if (input.bytes[0]) return { data: {} }; ${body} }`,
    });
    expect(run(decoding, 'p', [0]).fault).toMatch(fault);
    expect(run(decoding, 'p', [1])).toEqual({ readings: [{ fields: {} }] });
  });
});

test.each([
  [{}, 'topic', /needs a topic/],
  [{ topic: '{a}/{a}' }, 'topic', /Two levels/],
  [{ topic: 'p/+', field: '{measure}' }, 'field', /no level "measure"/],
  [{ format: 'sparkplug', columns: ['a'] }, 'columns', /no use with the format sparkplug/],
  [{ topic: 'p/{device}', commandTopic: 'p/{device}' }, 'commandTopic', /all the topics/],
  [{ topic: 'p', script: 'var a;' }, 'script', /no function decodeUplink/],
  [{ topic: 'p', script: '\nx = = 1' }, 'script', /line 2/],
])('%j is refused', async (terms, member, message) => {
  await expect(decodingOf(terms)).rejects.toMatchObject({ blame: { member }, message: expect.stringMatching(message) });
});

test('no payload makes any format throw', async () => {
  const formats = [
    {},
    { columns: ['device', 'b'], fields: { b: { scale: 2 } } },
    { format: 'sparkplug' },
    { format: 'chirpstack' },
    { format: 'things-stack' },
  ];
  const decodings = await Promise.all(formats.map((terms) => decodingOf({ topic: 'spBv1.0/#', ...terms })));
  const payload = fc.oneof(fc.uint8Array(), fc.json(), fc.string({ unit: fc.constantFrom(...'01,;.e-"\n{[') }));
  fc.assert(
    fc.property(payload, (body) => {
      for (const decoding of decodings)
        expect(run(decoding, 'spBv1.0/g/NBIRTH/n', body).readings).toBeInstanceOf(Array);
    }),
    { numRuns: 2000 },
  );
});
