import { afterEach, expect, test, vi } from 'vitest';
import { TidegateError } from '#core/base';
import { Intake } from './intake.js';
import { Metrics } from './metrics.js';

const newMetrics = () => new Metrics('s', { debug() {}, info() {}, warn() {}, error() {} });
const samplesOf = async (metrics) => (await metrics.text()).split('\n').filter((line) => /^\w/.test(line));

afterEach(() => vi.useRealTimers());

test('a figure that fails or hangs is left out, and the others are served', async () => {
  vi.useFakeTimers();
  const metrics = newMetrics();
  let isWell = true;
  metrics.gauge('fails', '.', [], () => (isWell ? [[{}, 1]] : Promise.reject(new Error('down'))));
  metrics.gauge('hangs', '.', [], () => (isWell ? [[{}, 2]] : new Promise(() => {})));
  metrics.counter('stays_total', '.', [], () => [[{}, 0]]);
  expect(await samplesOf(metrics)).toEqual([
    'fails{service="s"} 1',
    'hangs{service="s"} 2',
    'stays_total{service="s"} 0',
  ]);

  isWell = false;
  const samples = samplesOf(metrics);
  await vi.advanceTimersByTimeAsync(9000);
  expect(await samples).toEqual(['stays_total{service="s"} 0']);
});

test('events are pending until Kafka answers, and refused if it gives up', async () => {
  const tally = new Intake(newMetrics()).over('http');
  let giveUp;
  const request = tally.take((receipt) => {
    receipt.holds(5);
    return new Promise((_, reject) => (giveUp = reject));
  });
  expect([tally.received, tally.pending]).toEqual([5, 5]);

  giveUp(new TidegateError('kafka.unavailable', 'No answer.'));
  await expect(request).rejects.toThrow('No answer.');
  expect([tally.received, tally.stored, tally.refused.unavailable, tally.pending]).toEqual([5, 0, 5, 0]);
});

test('a request that is refused unread counts as one event', async () => {
  const tally = new Intake(newMetrics()).over('http');
  await expect(tally.take(() => Promise.reject(new TidegateError('queue.full', 'Full.')))).rejects.toThrow('Full.');
  expect([tally.received, tally.refused.full, tally.pending]).toEqual([1, 1, 0]);
});
