import { expect, test } from 'vitest';
import { checkTime, parseEpoch, parseStart } from './start.js';

test.each([
  ["offset > '-1'", { kind: 'earliest' }],
  ["offset > '@latest'", { kind: 'latest' }],
  ["offset > '0'", { kind: 'offset', offset: 1 }],
  ["offset >= '0'", { kind: 'offset', offset: 0 }],
  ["sequence-number >= '-1'", { kind: 'earliest' }],
  ['sequence-number > 41', { kind: 'offset', offset: 42 }],
  ["enqueued-time > '1000'", { kind: 'time', timeMs: 1001 }],
  ["enqueued-time >= '1000'", { kind: 'time', timeMs: 1000 }],
  ["enqueued-time > '0'", { kind: 'earliest' }],
])('the filter %s', (text, start) => {
  expect(parseStart([`amqp.annotation.x-opt-${text}`])).toEqual(start);
});

test.each(["amqp.annotation.x-opt-offset < '5'", "amqp.annotation.x-opt-offset > 'abc'", "level = 'hot'", 5])(
  'the filter %s is refused',
  (filter) => expect(() => parseStart([filter])).toThrow('not a start position'),
);

test.each([
  [undefined, undefined],
  [0, 0n],
  [Buffer.from('7fffffffffffffff', 'hex'), 2n ** 63n - 1n],
])('the epoch %s', (given, epoch) => expect(parseEpoch({ 'com.microsoft:epoch': given })).toBe(epoch));

test.each([
  ['nothing was removed', { timeMs: 1, offset: 0, start: 0 }, false],
  ['an event before it is left', { timeMs: 1, offset: 6, start: 5 }, false],
  ['it is within the retention', { timeMs: 100, offset: 5, start: 5 }, false],
  ['removed events may have followed it', { timeMs: 99, offset: 5, start: 5 }, true],
])('a time, when %s', (_, { timeMs, offset, start }, isRefused) => {
  const check = expect(() => checkTime(timeMs, { offset, bounds: { start, end: 9 }, keptSinceMs: 100 }));
  (isRefused ? check : check.not).toThrow();
});
