// Each query in both dialects, and as plain code that says which rows it must give.
import type { JobTerms } from '#core/api';
import { groupBy, lastOf, sum } from '#core/base';
import { range } from '#testing';
import { ALARM, TEMPERATURE, type Reading } from './readings.js';

/** Of one source. A row also has `source`, and `moment` as a time. */
export interface Row {
  readonly momentMs: number;
  readonly numbers: Record<string, number>;
}

export interface Query {
  readonly title: string;
  readonly timesFlink: number;
  /** Reads `readings`. */
  readonly tidegate: string;
  readonly terms?: Omit<JobTerms, 'query'>;
  /** Reads `readings`, or its views `temperatures` and `alarms`. */
  readonly flink: string;
  rowsOf(readings: readonly Reading[]): Row[];
}

const temperatures = (readings: readonly Reading[]) => readings.filter(({ type }) => type === TEMPERATURE);
const valuesOf = (readings: readonly Reading[]) => readings.map(({ value }) => value);
const mean = (values: readonly number[]) => sum(values) / values.length;

/** The values in each window of so many seconds that ends on a second. */
function windows(readings: readonly Reading[], seconds: number): [endMs: number, values: number[]][] {
  const panes = groupBy(temperatures(readings), ({ timeMs }) => Math.ceil(timeMs / 1000));
  const ends = new Set([...panes.keys()].flatMap((end) => range(seconds).map((later) => end + later)));
  return [...ends].map((end) => [end * 1000, range(seconds).flatMap((back) => valuesOf(panes.get(end - back) ?? []))]);
}

function sessions(readings: readonly Reading[], timeoutMs: number): Reading[][] {
  const all: Reading[][] = [];
  for (const reading of temperatures(readings)) {
    const open = all.at(-1);
    if (open && reading.timeMs - lastOf(open).timeMs < timeoutMs) open.push(reading);
    else all.push([reading]);
  }
  return all;
}

const WINDOW_END = 'CAST(window_end AS TIMESTAMP_LTZ(3)) AS moment';

export const QUERIES = {
  average: {
    title: 'One-second average',
    timesFlink: 2,
    tidegate: `SELECT source, System.Timestamp() AS moment, AVG(data.value) AS average
               FROM readings TIMESTAMP BY time WHERE type = '${TEMPERATURE}'
               GROUP BY source, TumblingWindow(second, 1)`,
    flink: `SELECT source, ${WINDOW_END}, AVG(heat) AS average
            FROM TUMBLE(TABLE temperatures, DESCRIPTOR(moment), INTERVAL '1' SECOND)
            GROUP BY source, window_start, window_end`,
    rowsOf: (readings) =>
      windows(readings, 1).map(([momentMs, values]) => ({ momentMs, numbers: { average: mean(values) } })),
  },
  filter: {
    title: 'Filter and project',
    timesFlink: 1.5,
    tidegate: `SELECT source, time AS moment, data.value * 1.8 + 32 AS fahrenheit
               FROM readings WHERE type = '${TEMPERATURE}' AND data.value > 32.5`,
    flink: `SELECT source, moment, heat * 1.8 + 32 AS fahrenheit FROM temperatures WHERE heat > 32.5`,
    rowsOf: (readings) =>
      temperatures(readings)
        .filter(({ value }) => value > 32.5)
        .map(({ timeMs, value }) => ({ momentMs: timeMs, numbers: { fahrenheit: value * 1.8 + 32 } })),
  },
  hopping: {
    title: 'Hopping window',
    timesFlink: 1.5,
    tidegate: `SELECT source, System.Timestamp() AS moment, AVG(data.value) AS average, MAX(data.value) AS highest
               FROM readings TIMESTAMP BY time WHERE type = '${TEMPERATURE}'
               GROUP BY source, HoppingWindow(second, 5, 1)`,
    flink: `SELECT source, ${WINDOW_END}, AVG(heat) AS average, MAX(heat) AS highest
            FROM HOP(TABLE temperatures, DESCRIPTOR(moment), INTERVAL '1' SECOND, INTERVAL '5' SECOND)
            GROUP BY source, window_start, window_end`,
    rowsOf: (readings) =>
      windows(readings, 5).map(([momentMs, values]) => ({
        momentMs,
        numbers: { average: mean(values), highest: Math.max(...values) },
      })),
  },
  session: {
    title: 'Session window',
    timesFlink: 1.5,
    tidegate: `SELECT source, System.Timestamp() AS moment, COUNT(*) AS events, AVG(data.value) AS average
               FROM readings TIMESTAMP BY time WHERE type = '${TEMPERATURE}'
               GROUP BY source, SessionWindow(second, 1, 600) OVER (PARTITION BY source)`,
    flink: `SELECT source, ${WINDOW_END}, COUNT(*) AS events, AVG(heat) AS average
            FROM SESSION(TABLE temperatures PARTITION BY source, DESCRIPTOR(moment), INTERVAL '1' SECOND)
            GROUP BY source, window_start, window_end`,
    rowsOf: (readings) =>
      sessions(readings, 1000).map((session) => ({
        momentMs: lastOf(session).timeMs + 1000,
        numbers: { events: session.length, average: mean(valuesOf(session)) },
      })),
  },
  join: {
    title: 'Interval join',
    timesFlink: 1.5,
    tidegate: `WITH timed AS (SELECT source, type, data.value AS heat FROM readings TIMESTAMP BY time),
                    alarms AS (SELECT source, heat FROM timed WHERE type = '${ALARM}'),
                    temperatures AS (SELECT source, heat FROM timed WHERE type = '${TEMPERATURE}')
               SELECT a.source, System.Timestamp() AS moment, t.heat - a.heat AS rise
               FROM alarms a JOIN temperatures t ON a.source = t.source AND DATEDIFF(millisecond, a, t) BETWEEN 0 AND 60`,
    // Flink's rule. By default a job holds old events for 10 s of arrival, and so many would pass its limit of state.
    terms: { policy: 'drop', outOfOrderSeconds: 5, lateArrivalSeconds: -1 },
    flink: `SELECT a.source, CAST(t.moment AS TIMESTAMP_LTZ(3)) AS moment, t.heat - a.heat AS rise
            FROM alarms a JOIN temperatures t
              ON a.source = t.source AND t.moment BETWEEN a.moment AND a.moment + INTERVAL '0.060' SECOND`,
    rowsOf(readings) {
      let alarm: Reading | undefined;
      return readings.flatMap((reading) => {
        if (reading.type === ALARM) alarm = reading;
        else if (alarm && reading.timeMs - alarm.timeMs <= 60)
          return [{ momentMs: reading.timeMs, numbers: { rise: reading.value - alarm.value } }];
        return [];
      });
    },
  },
} satisfies Record<string, Query>;
