import { DAY_MS, groupBy, lastOf, sum } from '#core/base';
import type { SensorReading, Summary } from './evidence.js';

type Timed = Pick<SensorReading, 'sensor' | 'atMs'>;

export const inOrder = <Item extends Timed>(items: readonly Item[]): Item[] =>
  items.toSorted((a, b) => a.sensor.localeCompare(b.sensor) || a.atMs - b.atMs);

/** Gives what the views must show once the log has ended, each in order. */
export function historyOf(logged: readonly SensorReading[]) {
  const rows = inOrder(lastOfEach(logged, ({ sensor, atMs }) => `${sensor} ${atMs}`));
  return {
    rows,
    lastRows: lastOfEach(rows, ({ sensor }) => sensor),
    hours: summariesOf(rows, DAY_MS / 24),
    days: summariesOf(rows, DAY_MS),
  };
}

const lastOfEach = (readings: readonly SensorReading[], keyOf: (reading: SensorReading) => string) =>
  [...groupBy(readings, keyOf).values()].map((group) => lastOf(group));

function summariesOf(rows: readonly SensorReading[], periodMs: number): Summary[] {
  const startOf = ({ atMs }: Timed) => atMs - (atMs % periodMs);
  return [...groupBy(rows, (row) => `${row.sensor} ${startOf(row)}`).values()].map((group) => {
    const values = group.flatMap(({ value }) => value ?? []);
    const parts =
      values.length === 0
        ? { sum: null, min: null, max: null, last: null }
        : { sum: sum(values), min: Math.min(...values), max: Math.max(...values), last: lastOf(values) };
    const latest = lastOf(group);
    return { sensor: latest.sensor, atMs: startOf(latest), rows: group.length, count: values.length, ...parts };
  });
}
