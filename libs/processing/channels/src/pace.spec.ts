import { expect, test } from 'vitest';
import { range } from '#testing';
import { waitMsAfter } from './pace.js';

/** Gives the seconds at which messages leave, each with all notices that have come by then. */
function messagesFor(noticeSeconds) {
  const sentAtMs = [];
  for (const ms of noticeSeconds.map((seconds) => seconds * 1000))
    if (!(ms <= sentAtMs[0])) sentAtMs.unshift(ms + waitMsAfter(sentAtMs, ms));
  return sentAtMs.reverse().map((ms) => ms / 1000);
}

test.each([
  ['alarms that are minutes apart leave at once', [0, 60, 600, 900], [0, 60, 600, 900]],
  ['a flood of five seconds', range(10_000).map((n) => n / 2000), [0, 2, 7]],
  ['a trickle of one a second', range(500), [0, 2, 7, 27, 87, 207, 507]],
  ['a quiet half hour ends the gathering', [...range(200), 2100, 2101], [0, 2, 7, 27, 87, 207, 2100, 2102]],
])('%s', (_, notices, messages) => expect(messagesFor(notices)).toEqual(messages));

test('a trickle that lasts a day gives about a message in five minutes, and none waits longer', () => {
  const messages = messagesFor(range(8640).map((n) => n * 10));
  expect(messages.length).toBeLessThan(24 * 15);
  expect(Math.max(...messages.slice(1).map((at, index) => at - messages[index]))).toBe(300);
});
