import fc from 'fast-check';
import { expect, test } from 'vitest';
import { propertyBytes } from '#core/events';
import { commandTopic } from './command-topic.js';
import { parseRequestTopic, parseTelemetryTopic } from './topics.js';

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
  [
    '__proto__=x&$.cdid=other',
    {},
    [
      ['__proto__', 'x'],
      ['$.cdid', 'other'],
    ],
  ],
])('the bag %j', (text, system, application) => expect(bag(text)).toEqual({ system, application }));

test('size counts system values, and application names and values', () => {
  expect(propertyBytes(bag('%24.mid=abc&k=%C3%A9'))).toBe(6);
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
  ['$iothub/twin/GET/?$rid=7', { kind: 'get-twin', id: '7' }],
  ['$iothub/twin/PATCH/properties/reported/?$version=2&$rid=a-b', { kind: 'report', id: 'a-b' }],
  ['$iothub/methods/res/-1/?$rid=x', { kind: 'method-answer', id: 'x', status: -1 }],
  ['$iothub/twin/PATCH/properties/desired/?$rid=1', undefined],
  ['$iothub/methods/res/ok/?$rid=x', undefined],
])('the request %s', (topic, expected) => expect(parseRequestTopic(topic)).toEqual(expected));
