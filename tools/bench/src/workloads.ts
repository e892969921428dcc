// Each workload for Tidegate, for Flink, and as plain code that says which rows both must give.
import assert from 'node:assert/strict';
import type { JobTerms } from '#core/api';
import { groupBy, itemAt, lastOf, sum } from '#core/base';
import { TELEMETRY } from '#core/events';
import { partitionForKey } from '#platform/kafka';
import { range } from '#testing';
import type { Row } from './expected-rows.js';
import type { FlinkQuery } from './peer-jobs.js';
import { ALARM, READING, type Reading, type Readings } from './readings.js';

export const PARTITIONS = 4;

/** What reads the events in the hub. */
export interface Consumer {
  readonly section: 'jobs' | 'processors' | 'routes';
  /** Its entry in a hub file. */
  entry(streams: { input: string; output: string }, readings: Readings): object;
}

export interface Workload {
  readonly title: string;
  readonly tidegate: Consumer;
  readonly flink: FlinkQuery;
  /** Its rows are the devices that get a command. Flink writes a message for each reading that would cause one. */
  readonly sendsCommands?: true;
  /** Its last windows close only after silence in the log. */
  readonly isTimed?: true;
  /** Of one device. */
  rowsOf(readings: readonly Reading[]): Row[];
  /** For a message that is not itself a row. */
  readonly unpack?: (message: Row) => Row[];
  /** For a message that holds several rows. Those with one value here share a message. */
  messageOf?(row: Row): string;
}

export const job = (query: string, terms?: Omit<JobTerms, 'query'>): Consumer => ({
  section: 'jobs',
  entry: ({ input, output }) => ({
    query,
    inputs: { readings: { stream: input } },
    outputs: { output: { stream: output } },
    commandsFromHistory: true,
    ...terms,
  }),
});

const processor = (module: string, settingsFor: (readings: Readings) => object): Consumer => ({
  section: 'processors',
  entry: (_, readings) => ({ module, settings: settingsFor(readings), commandsFromHistory: true }),
});

/** `matches` says in plain code what the condition says in both dialects. */
export const routing = (condition: string, matches: (reading: Reading) => boolean): Workload => ({
  title: 'A route on a field of the body',
  tidegate: {
    section: 'routes',
    entry: ({ output }) => ({ source: TELEMETRY, condition: `$body.${condition}`, target: output }),
  },
  flink: { select: `SELECT * FROM readings WHERE ${condition}` },
  rowsOf: (readings) =>
    readings
      .filter(matches)
      .map(({ id, device, temperature, currents, note }) => ({ id, subject: device, temperature, currents, note })),
  unpack: (event) => [{ ...event, ...(event.data as Row) }],
});

const plain = (readings: readonly Reading[]) => readings.filter(({ type }) => type === READING);
const temperaturesOf = (readings: readonly Reading[]) => readings.map(({ temperature }) => temperature);
const meanOf = (readings: readonly Reading[]) => sum(temperaturesOf(readings)) / readings.length;

/** A row for each window of so many seconds that ends on a multiple of the hop. */
function windows(readings: readonly Reading[], seconds: number, hop: number, more?: (held: Reading[]) => Row): Row[] {
  const panes = groupBy(readings, ({ timeMs }) => Math.ceil(timeMs / 1000 / hop));
  const steps = range(seconds / hop);
  const ends = new Set([...panes.keys()].flatMap((end) => steps.map((later) => end + later)));
  return [...ends].map((end) => {
    const held = steps.flatMap((back) => panes.get(end - back) ?? []);
    return { device: itemAt(held, 0).device, moment: end * hop * 1000, average: meanOf(held), ...more?.(held) };
  });
}

function sessions(readings: readonly Reading[], timeoutMs: number): Reading[][] {
  const all: Reading[][] = [];
  for (const reading of readings) {
    const open = all.at(-1);
    if (open && reading.timeMs - lastOf(open).timeMs < timeoutMs) open.push(reading);
    else all.push([reading]);
  }
  return all;
}

const DEVICE = 'IoTHub.ConnectionDeviceId';
const WINDOW_END = 'CAST(window_end AS TIMESTAMP_LTZ(3)) AS moment';
/** The longest that a command may wait, so that those of a kept input are still alive. */
const TTL_SECONDS = 172_800;

/** The rule goes by arrival, which no two inputs share. The readings are such that any arrival switches the same devices. */
const RULE = {
  sendsCommands: true,
  flink: {
    clock: 'arrival',
    select: `SELECT device, 'SWITCH-ON' AS body FROM (
               SELECT device, AVG(temperature) OVER recent AS average, COUNT(*) OVER recent AS total FROM events
               WINDOW recent AS (PARTITION BY device ORDER BY arrival RANGE INTERVAL '10' SECOND PRECEDING))
             WHERE average > 24 AND total >= 8`,
  },
  rowsOf: (readings) => (readings.length >= 8 && meanOf(readings) > 24 ? [{ device: itemAt(readings, 0).device }] : []),
} satisfies Partial<Workload>;

const NEW_GUID = `function main() {
  const four = () => Math.floor((1 + Math.random()) * 0x10000).toString(16).substring(1);
  return four() + four() + '-' + four() + '-' + four() + '-' + four() + '-' + four() + four() + four();
}`;

/** The work that the product exists for. The target for their geometric mean is in `report.ts`. */
export const EVERYDAY = {
  'rule-sql': {
    title: 'The rule as SQL',
    ...RULE,
    tidegate: job(
      `SELECT ${DEVICE} AS deviceId, 'SWITCH-ON' AS body FROM readings
       GROUP BY ${DEVICE}, SlidingWindow(second, 10) HAVING AVG(data.temperature) > 24 AND COUNT(*) >= 8`,
      { outputs: { output: { commands: { ttlSeconds: TTL_SECONDS } } } },
    ),
  },
  'rule-built-in': {
    title: 'The rule, built in',
    ...RULE,
    // It takes no arrays.
    tidegate: processor('average', ({ plainSenders }) => ({
      field: 'data.temperature',
      devices: plainSenders,
      ttlSeconds: TTL_SECONDS,
    })),
  },
  'rule-module': {
    title: "The rule as a user's module",
    ...RULE,
    tidegate: processor('rule.ts', () => ({ ttlSeconds: TTL_SECONDS })),
  },
  copy: {
    title: 'Copying eight fields',
    tidegate: job(
      `SELECT id, ${DEVICE} AS device, time AS moment, type AS kind, data.temperature, data.humidity, data.state, data.note
       FROM readings`,
    ),
    flink: { select: 'SELECT id, device, moment, kind, temperature, humidity, state, note FROM events' },
    rowsOf: (readings) =>
      readings.map(({ id, device, timeMs, type, temperature, humidity, state, note }) => {
        return { id, device, moment: timeMs, kind: type, temperature, humidity, state, note };
      }),
  },
  changes: {
    title: 'Changes of state, by LAG',
    tidegate: job(
      `WITH steps AS (
         SELECT id, ${DEVICE} AS device, data.state,
                LAG(data.state) OVER (PARTITION BY ${DEVICE} LIMIT DURATION(hour, 1)) AS earlier
         FROM readings)
       SELECT id, device, earlier, state FROM steps WHERE state <> earlier`,
    ),
    // A device's events are in order in the log, so Flink need not sort them.
    flink: {
      clock: 'processing',
      select: `SELECT id, device, earlier, state FROM (
                 SELECT id, device, state, LAG(state) OVER (PARTITION BY device ORDER BY arrival) AS earlier FROM events)
               WHERE state <> earlier`,
    },
    rowsOf: (readings) =>
      readings.flatMap(({ id, device, state }, index) => {
        const earlier = readings[index - 1]?.state ?? state;
        return earlier === state ? [] : { id, device, earlier, state };
      }),
  },
  apply: {
    title: 'CROSS APPLY, filtered',
    tidegate: job(
      `SELECT r.id, r.${DEVICE} AS device, c.ArrayValue AS amperes
       FROM readings r CROSS APPLY GetArrayElements(r.data.currents) AS c WHERE c.ArrayValue > 9.8`,
    ),
    flink: {
      select: 'SELECT id, device, amperes FROM events CROSS JOIN UNNEST(currents) AS c (amperes) WHERE amperes > 9.8',
    },
    rowsOf: (readings) =>
      readings.flatMap(({ id, device, currents }) =>
        currents.filter((amperes) => amperes > 9.8).map((amperes) => ({ id, device, amperes })),
      ),
  },
  route: routing('data.temperature > 30', ({ temperature }) => temperature > 30),
  mean: {
    title: 'A 5 s mean by device',
    isTimed: true,
    tidegate: job(
      `SELECT ${DEVICE} AS device, System.Timestamp() AS moment, AVG(data.temperature) AS average
       FROM readings TIMESTAMP BY time GROUP BY ${DEVICE}, TumblingWindow(second, 5)`,
    ),
    flink: {
      clock: 'event',
      select: `SELECT device, ${WINDOW_END}, AVG(temperature) AS average
               FROM TUMBLE(TABLE events, DESCRIPTOR(moment), INTERVAL '5' SECOND)
               GROUP BY device, window_start, window_end`,
    },
    rowsOf: (readings) => windows(readings, 5, 5),
  },
  reports: {
    title: 'CloudEvents into reports',
    isTimed: true,
    tidegate: job(
      `WITH events AS (
         SELECT CAST(time AS datetime) AS time, type, data, PartitionId, subject, source, id
         FROM readings TIMESTAMP BY CAST(time AS datetime) OVER PartitionId, subject PARTITION BY PartitionId),
       sensed AS (
         SELECT *, data.temperature AS temperature, data.device_type AS deviceType, data.device_id AS device
         FROM events PARTITION BY PartitionId WHERE type LIKE 'contoso.sensors.%'),
       means AS (
         SELECT PartitionId, device, deviceType, AVG(temperature) AS average
         FROM sensed GROUP BY PartitionId, device, deviceType, TumblingWindow(second, 1))
       SELECT '1.0' AS specversion, UDF.newguid('') AS id, 'urn:contoso:reports' AS source, System.Timestamp() AS time,
              'contoso.reports.temperatures' AS type, deviceType AS subject, COLLECT() AS data
       FROM means PARTITION BY PartitionId GROUP BY TumblingWindow(second, 1), PartitionId, deviceType`,
      { functions: { newguid: NEW_GUID } },
    ),
    flink: {
      clock: 'event',
      select: `WITH means AS (
                 SELECT PartitionId, device_id, device_type, window_time AS ended, AVG(temperature) AS average
                 FROM TUMBLE(TABLE events, DESCRIPTOR(moment), INTERVAL '1' SECOND) WHERE kind LIKE 'contoso.sensors.%'
                 GROUP BY PartitionId, device_id, device_type, window_start, window_end, window_time)
               SELECT '1.0' AS specversion, UUID() AS id, 'urn:contoso:reports' AS source,
                      CAST(window_end AS TIMESTAMP_LTZ(3)) AS \`time\`, 'contoso.reports.temperatures' AS type,
                      device_type AS subject,
                      ARRAY_AGG(CAST(ROW(PartitionId, device_id, device_type, average)
                                AS ROW<PartitionId INT, device STRING, deviceType STRING, average DOUBLE>)) AS data
               FROM TUMBLE(TABLE means, DESCRIPTOR(ended), INTERVAL '1' SECOND)
               GROUP BY PartitionId, device_type, window_start, window_end`,
    },
    rowsOf(readings) {
      const { device, deviceType } = itemAt(readings, 0);
      const PartitionId = partitionForKey(Buffer.from(device), PARTITIONS);
      return windows(plain(readings), 1, 1, () => ({ PartitionId, deviceType, subject: deviceType }));
    },
    messageOf: ({ PartitionId, subject, moment }) => JSON.stringify([PartitionId, subject, moment]),
    unpack({ id, time, subject, data }) {
      assert.match(String(id), /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/);
      return (data as Row[]).map((row) => ({ ...row, moment: time, subject }));
    },
  },
} satisfies Record<string, Workload>;

/** One operator each. They take the device from the body, so a job with state cannot run as a task for each partition. */
const OPERATORS = {
  average: {
    title: 'One-second average',
    isTimed: true,
    tidegate: job(
      `SELECT subject AS device, System.Timestamp() AS moment, AVG(data.temperature) AS average
       FROM readings TIMESTAMP BY time WHERE type = '${READING}' GROUP BY subject, TumblingWindow(second, 1)`,
    ),
    flink: {
      clock: 'event',
      select: `SELECT device, ${WINDOW_END}, AVG(temperature) AS average
               FROM TUMBLE(TABLE plain, DESCRIPTOR(moment), INTERVAL '1' SECOND)
               GROUP BY device, window_start, window_end`,
    },
    rowsOf: (readings) => windows(plain(readings), 1, 1),
  },
  filter: {
    title: 'Filter and project',
    tidegate: job(
      `SELECT subject AS device, time AS moment, data.temperature * 1.8 + 32 AS fahrenheit
       FROM readings WHERE type = '${READING}' AND data.temperature > 21.8`,
    ),
    flink: {
      select: 'SELECT device, moment, temperature * 1.8 + 32 AS fahrenheit FROM plain WHERE temperature > 21.8',
    },
    rowsOf: (readings) =>
      plain(readings)
        .filter(({ temperature }) => temperature > 21.8)
        .map(({ device, timeMs, temperature }) => ({ device, moment: timeMs, fahrenheit: temperature * 1.8 + 32 })),
  },
  hopping: {
    title: 'Hopping window',
    isTimed: true,
    tidegate: job(
      `SELECT subject AS device, System.Timestamp() AS moment,
              AVG(data.temperature) AS average, MAX(data.temperature) AS highest
       FROM readings TIMESTAMP BY time WHERE type = '${READING}' GROUP BY subject, HoppingWindow(second, 5, 1)`,
    ),
    flink: {
      clock: 'event',
      select: `SELECT device, ${WINDOW_END}, AVG(temperature) AS average, MAX(temperature) AS highest
               FROM HOP(TABLE plain, DESCRIPTOR(moment), INTERVAL '1' SECOND, INTERVAL '5' SECOND)
               GROUP BY device, window_start, window_end`,
    },
    rowsOf: (readings) => windows(plain(readings), 5, 1, (held) => ({ highest: Math.max(...temperaturesOf(held)) })),
  },
  session: {
    title: 'Session window',
    isTimed: true,
    tidegate: job(
      `SELECT subject AS device, System.Timestamp() AS moment, COUNT(*) AS total, AVG(data.temperature) AS average
       FROM readings TIMESTAMP BY time WHERE type = '${READING}'
       GROUP BY subject, SessionWindow(millisecond, 500, 600000) OVER (PARTITION BY subject)`,
    ),
    flink: {
      clock: 'event',
      select: `SELECT device, ${WINDOW_END}, COUNT(*) AS total, AVG(temperature) AS average
               FROM SESSION(TABLE plain PARTITION BY device, DESCRIPTOR(moment), INTERVAL '0.500' SECOND)
               GROUP BY device, window_start, window_end`,
    },
    rowsOf: (readings) =>
      sessions(plain(readings), 500).map((session) => {
        const { device, timeMs } = lastOf(session);
        return { device, moment: timeMs + 500, total: session.length, average: meanOf(session) };
      }),
  },
  join: {
    title: 'Interval join',
    isTimed: true,
    tidegate: job(
      `WITH timed AS (SELECT subject AS device, type, data.temperature FROM readings TIMESTAMP BY time),
            alarms AS (SELECT device, temperature FROM timed WHERE type = '${ALARM}'),
            plain AS (SELECT device, temperature FROM timed WHERE type = '${READING}')
       SELECT a.device, System.Timestamp() AS moment, p.temperature - a.temperature AS rise
       FROM alarms a JOIN plain p ON a.device = p.device AND DATEDIFF(millisecond, a, p) BETWEEN 0 AND 60`,
      // This is Flink's rule for time.
      { policy: 'drop', outOfOrderSeconds: 5, lateArrivalSeconds: -1 },
    ),
    flink: {
      clock: 'event',
      select: `SELECT a.device, CAST(p.moment AS TIMESTAMP_LTZ(3)) AS moment, p.temperature - a.temperature AS rise
               FROM alarms a JOIN plain p
                 ON a.device = p.device AND p.moment BETWEEN a.moment AND a.moment + INTERVAL '0.060' SECOND`,
    },
    rowsOf(readings) {
      let alarm: Reading | undefined;
      return readings.flatMap((reading) => {
        const { device, type, timeMs, temperature } = reading;
        if (type === ALARM) alarm = reading;
        else if (alarm && timeMs - alarm.timeMs <= 60)
          return { device, moment: timeMs, rise: temperature - alarm.temperature };
        return [];
      });
    },
  },
} satisfies Record<string, Workload>;

export const WORKLOADS = { ...EVERYDAY, ...OPERATORS };
