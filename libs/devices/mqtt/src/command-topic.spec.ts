import { expect, test } from 'vitest';
import { commandTopic } from './command-topic.js';

const bagOf = (properties) =>
  commandTopic('d', { messageId: 'm', expiresAt: new Date(1230), properties })
    .split('/')
    .at(-1);

test.each([
  [{}, '$.exp=1970-01-01T00:00:01.2300000Z'],
  [{ '$.ctime': '2030-01-31T08:00:00Z' }, '$.ctime=2030-01-31T08:00:00.0000000Z'],
  [{ '$.ctime': '2030-01-31T08:00:00.123456789+01:00' }, '$.ctime=2030-01-31T08:00:00.1234567+01:00'],
  [{ '$.ctime': '2030-02-31T08:00:00Z' }, 'iothub-app-$.ctime=2030-02-31T08:00:00Z'],
  [{ '$.ctime': 'today' }, 'iothub-app-$.ctime=today'],
  [{ 'iothub-ack': 'full' }, 'iothub-ack=full'],
  [{ 'iothub-ack': 'yes' }, 'iothub-app-iothub-ack=yes'],
])('with the properties %j, the SDK for C# reads %s last', (properties, expected) =>
  expect(decodeURIComponent(bagOf(properties).split('&').at(-1))).toBe(expected),
);

test('the SDK for C can decode every character of ASCII', () => {
  const text = String.fromCharCode(...Array(128).keys());
  for (const part of bagOf({ [text]: text }).split(/[&=]/)) expect(part).toMatch(/^([\w!()*.-]|%[0-7][\dA-F])*$/);
});

test('the SDK for Java finds a system property first, and none that is empty', () =>
  expect(bagOf({ 1: 'a', '$.cid': '' })).toMatch(/^%24\.mid=m&[^&]+&[^&]+&1=a$/));
