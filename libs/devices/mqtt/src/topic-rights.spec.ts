import { expect, test } from 'vitest';
import { TopicRights } from './topic-rights.js';

const ALL = { publish: ['#'], subscribe: ['#'] };

test.each([
  ['d', null, 'devices/d/messages/devicebound/#', 'granted'],
  ['d', null, '$iothub/twin/res/#', 'granted'],
  ['d', null, 'devices/+/messages/devicebound/#', 'granted'],
  ['d', { name: 'tasmota' }, 'devices/+/messages/devicebound/#', 'granted'],
  ['d', null, 'devices/+/messages/events/#', 'foreign'],
  ['d', null, 'devices/d/#', 'refused'],
  ['d', null, '#', 'foreign'],
  ['d/m', null, 'devices/d/modules/m/inputs/#', 'granted'],
  ['d/m', null, 'devices/d/messages/devicebound/#', 'foreign'],
  ['d', { name: 'tasmota' }, 'tele/#', 'refused'],
  ['d', ALL, 'devices/e/messages/devicebound/#', 'refused'],
  ['d', ALL, 'a/#/b', 'refused'],
  ['$&', { subscribe: ['in/{topic}'] }, 'in/$&', 'granted'],
])('%s with the profile %j subscribes to %s: %s', (id, profile, filter, expected) =>
  expect(new TopicRights(id, profile).subscribing(filter)).toBe(expected),
);

test.each([
  ['d', null, 'devices/d/modules/m/messages/events/'],
  ['d/m', null, 'devices/d/messages/events/'],
  ['d', { name: 'tasmota' }, 'tele/e/SENSOR'],
  ['d', ALL, 'devices/e/messages/events/'],
  ['d', ALL, '$iothub/anything'],
])('%s with the profile %j may not publish to %s', (id, profile, topic) =>
  expect(new TopicRights(id, profile).publishing(topic)).toContain(`not to "${topic}"`),
);
