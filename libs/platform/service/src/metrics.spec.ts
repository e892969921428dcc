import { afterEach, expect, test, vi } from 'vitest';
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
