import { expect, test } from 'vitest';
import { toCommand } from './command-message.js';

const NOW_MS = 1_000_000;
const command = (fields) => toCommand({ to: '/devices/a%2Bb/messages/devicebound', body: 'x', ...fields }, NOW_MS);
const asking = (ack) => ({ application_properties: { 'iothub-ack': ack } });

test.each([
  [{}, { deviceId: 'a+b', messageId: undefined, ack: undefined, expiresAtMs: undefined }],
  [{ message_id: Buffer.alloc(16, 0x11) }, { messageId: '11111111-1111-1111-1111-111111111111' }],
  [
    { message_id: 7, ...asking('negative') },
    { messageId: '7', ack: 'negative' },
  ],
  [{ absolute_expiry_time: new Date(5), ttl: 9 }, { expiresAtMs: 5 }],
  [asking('full'), { messageId: undefined, ack: 'full' }],
  [{ ttl: 9 }, { expiresAtMs: NOW_MS + 9 }],
  [{ content_type: 'text/plain' }, { properties: { '$.ct': 'text/plain' } }],
])('the message %j', (fields, expected) => expect(command(fields)).toMatchObject(expected));

test.each([
  [{ to: '/devices/a/messages/events' }, 'names no device'],
  [{ message_id: 'm', ...asking('always') }, 'Invalid iothub-ack'],
  [{ message_id: 'a\0b' }, 'control characters'],
  [{ absolute_expiry_time: new Date(NOW_MS + 172_800_001) }, 'out of range'],
])('the message %j is refused', (fields, words) => expect(() => command(fields)).toThrow(words));
