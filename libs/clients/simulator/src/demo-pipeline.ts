const DEMO_EVENTS = 'demo-events';
export const DEMO_REPORTS = 'demo-reports';

const wrap = (device: string) => `-- Each reading becomes a CloudEvent.
SELECT '1.0' AS specversion, GetMetadataPropertyValue(telemetry, 'EventId') AS id, '/demo/room' AS source,
       'demo.room.reading' AS type, IoTHub.ConnectionDeviceId AS subject, [Date] AS time, Data AS data
INTO [${DEMO_EVENTS}]
FROM telemetry
WHERE IoTHub.ConnectionDeviceId = '${device}'`;

const REPORT = `-- Every ten seconds, one CloudEvent holds each sensor's range.
WITH ranges AS (
  SELECT subject AS sensor, MIN(data) AS lowest, AVG(data) AS mean, MAX(data) AS highest
  FROM [${DEMO_EVENTS}] TIMESTAMP BY time
  WHERE type LIKE 'demo.room.%'
  GROUP BY subject, TumblingWindow(second, 10)
)
SELECT '1.0' AS specversion, udf.randomId() AS id, '/demo/reports' AS source,
       'demo.room.report' AS type, System.Timestamp() AS time, Collect() AS data
INTO [${DEMO_REPORTS}]
FROM ranges
GROUP BY TumblingWindow(second, 10)`;

const RANDOM_ID = `function main() {
  return Array.from({ length: 32 }, () => Math.floor(Math.random() * 16).toString(16)).join('');
}`;

/** Each job writes to a stream of its own name. */
export const demoPipeline = (device: string) => [
  { name: DEMO_EVENTS, query: wrap(device), start: 'latest' },
  { name: DEMO_REPORTS, query: REPORT, functions: { randomId: RANDOM_ID } },
];
