import { expect, test } from 'vitest';
import { topicFault } from './topic-profile.js';

const OWN = { subscribe: ['farm/{topic}/set/+'] };

test.each([
  [null, null],
  [null, 'any/topic'],
  [{ name: 'tasmota' }, 'cmnd/tasmotas/POWER'],
  [{ name: 'shelly', topic: 'fan' }, 'fan/command/switch:0'],
  [{ name: 'shelly' }, 'shellies/d/relay/0/command'],
  [{ name: 'tasmota', ...OWN }, 'farm/d/set/pump'],
  [{ name: 'tasmota', subscribe: ['#'] }, null],
  [OWN, null],
  [OWN, 'devices/d/messages/devicebound/a=1'],
])('with the profile %j, the topic %s may arrive', (profile, topic) =>
  expect(topicFault('d', profile, topic)).toBeUndefined(),
);

test.each([
  [{ name: 'tasmota' }, null, 'only on "cmnd/#". This one names no topic.'],
  [{ name: 'tasmota' }, 'stat/d/POWER', 'This one has the topic "stat/d/POWER".'],
  [
    { name: 'shelly', topic: 'fan' },
    'd/command/switch:0',
    'the shelly profile, so it receives commands only on "fan/#"',
  ],
  [OWN, 'farm/d/set/pump/1', 'only on "farm/d/set/+"'],
  [{ publish: ['#'] }, 'any', 'on no topic of its own'],
])('with the profile %j, the topic %s never arrives', (profile, topic, cause) =>
  expect(topicFault('d', profile, topic)).toContain(cause),
);
