import fc from 'fast-check';
import { expect, test } from 'vitest';
import { commandTopic, parseTelemetryTopic, parseUserName } from './topics.js';

const bag = (text) => parseTelemetryTopic(`devices/dev1/messages/events/${text}`, 'dev1');

test.each([
  ['', {}, []],
  [
    '%24.mid=m%201%2B&%24.ct=application%2Fjson&a%20b=c%2Bd%2Fe',
    { 'message-id': 'm 1+', 'content-type': 'application/json' },
    [['a b', 'c+d/e']],
  ],
  ['$.ct=application/json&$.sub=comp/', { 'content-type': 'application/json', 'dt-subject': 'comp' }, []],
  [
    '?sum=1+2&rate=100%&eq=a=b',
    {},
    [
      ['sum', '1+2'],
      ['rate', '100%'],
      ['eq', 'a=b'],
    ],
  ],
  [
    'bare&empty=&&',
    {},
    [
      ['bare', null],
      ['empty', ''],
    ],
  ],
  ['Level=1&level=2', {}, [['level', '2']]],
  [
    '__proto__=x&$.cdid=other',
    {},
    [
      ['__proto__', 'x'],
      ['$.cdid', 'other'],
    ],
  ],
])('the bag %j', (text, system, application) =>
  expect(bag(text)).toEqual({ system, application, bytes: expect.any(Number) }),
);

test('size counts system values, and application names and values', () => {
  expect(bag('%24.mid=abc&k=%C3%A9').bytes).toBe(6);
});

test.each([
  'devices/dev2/messages/events/',
  'devices/dev10/messages/events/',
  'devices/dev1/messages/eventsx',
  'devices/dev1/',
  '',
  '$iothub/twin/GET/',
])('%j is not the topic of dev1', (topic) => expect(parseTelemetryTopic(topic, 'dev1')).toBeUndefined());

test("any text in a command's properties stays text in its topic", () => {
  const text = fc.string({ unit: 'binary', minLength: 1 });
  fc.assert(
    fc.property(text, text, (name, value) => {
      const topic = commandTopic('dev1', {
        messageId: value,
        expiresAt: new Date(0),
        properties: { [`p${name}`]: value, '$.mid': 'forged' },
      });
      const [, , , , encoded, ...rest] = topic.split('/');
      const { system, application } = bag(encoded);
      expect([rest, system['message-id'], application, /[+#\0]/.test(topic)]).toEqual([
        [],
        value,
        [[`p${name}`, value]],
        false,
      ]);
    }),
  );
});

test.each([
  ['hub/dev1', 'dev1', {}],
  ['HUB:8883/dev1/?api-version=2021-04-12&DeviceClientType=x', 'dev1', {}],
  ['hub/dev1/api-version=2016-11-14', 'dev1', {}],
  ['hub/a?b/?api-version=1&model-id=dtmi%3Ax;1', 'a?b', { modelId: 'dtmi:x;1' }],
  ['hub/dev10/', 'dev1', { namedDevice: 'dev10', fault: expect.stringContaining('Both must be the device id') }],
  ['dev1', 'dev1', { fault: expect.stringContaining('hub/dev1') }],
  ['other/dev1', 'dev1', { fault: expect.stringContaining('TIDEGATE_HOST') }],
])('the user name %j', (userName, deviceId, expected) =>
  expect(parseUserName(userName, deviceId, ['hub'])).toEqual(expected),
);
