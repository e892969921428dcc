// What each Java peer is told, as the fields of its job.
import { TELEMETRY } from '#core/events';
import type { Hub } from '#testing';
import { ALARM, READING } from './readings.js';

export interface FlinkQuery {
  /** Reads the table `readings`, its flat view `events`, or that view's parts `plain` and `alarms`. */
  readonly select: string;
  /** With `event`, `moment` is the time attribute, and with the others `arrival` is. */
  readonly clock?: keyof typeof CLOCKS;
}

const CLOCKS = {
  event: "WATERMARK FOR `time` AS `time` - INTERVAL '5' SECOND",
  arrival:
    "arrival TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', WATERMARK FOR arrival AS arrival - INTERVAL '0.001' SECOND",
  processing: 'arrival AS PROCTIME()',
};

type Member = readonly [name: string, type: string, alias?: string];

/** Flink takes the device from the body, which spares it reading each record's key. */
const MEMBERS: Member[] = [
  ['specversion', 'STRING', 'version'],
  ['source', 'STRING', 'plant'],
  ['type', 'STRING', 'kind'],
  ['subject', 'STRING', 'device'],
  ['id', 'STRING'],
  ['time', 'STRING', 'moment'],
];
const DATA_MEMBERS: Member[] = [
  ['device_id', 'STRING'],
  ['device_type', 'STRING'],
  ['temperature', 'DOUBLE'],
  ['state', 'STRING'],
  ['currents', 'ARRAY<DOUBLE>'],
  ['humidity', 'INT'],
  ['battery', 'INT'],
  ['note', 'STRING'],
];

const topicOf = (stream: string) => `tidegate.${stream}`;

function loginOf(hub: Hub, shading = ''): string {
  const { username, password } = hub.kafka.options.sasl;
  return `${shading}org.apache.kafka.common.security.plain.PlainLoginModule required username="${username}" password="${password}";`;
}

export function kafkaStreamsJob(hub: Hub, output: string, messages: number): string[] {
  return [hub.kafka.options.brokers.join(), loginOf(hub), topicOf(TELEMETRY), topicOf(output), String(messages)];
}

/** It reads each partition of `telemetry` up to its offset in `ends`. */
export function flinkJob(hub: Hub, { select, clock }: FlinkQuery, output: string, ends: readonly number[]): string[] {
  const kafka = (stream: string) => `
    'connector' = 'kafka', 'properties.bootstrap.servers' = '${hub.kafka.options.brokers.join()}',
    'topic' = '${topicOf(stream)}', 'properties.security.protocol' = 'SASL_PLAINTEXT',
    'properties.sasl.mechanism' = 'PLAIN',
    'properties.sasl.jaas.config' = '${loginOf(hub, 'org.apache.flink.kafka.shaded.')}',
    'format' = 'json', 'json.timestamp-format.standard' = 'ISO-8601'`;
  const words = new Set(select.match(/\w+/g));
  const parts = Object.entries({ plain: READING, alarms: ALARM }).filter(([view]) => words.has(view));
  if (parts.length > 0) words.add('kind');

  // Flink decodes every column that a table declares, so the table has only those that the query names.
  const isRead = ([name, , alias = name]: Member) => select.startsWith('SELECT *') || words.has(alias);
  const members = MEMBERS.filter(isRead);
  const data = DATA_MEMBERS.filter(isRead);
  const declared = ([name, type]: Member) =>
    `\`${name}\` ${name === 'time' && clock === 'event' ? 'TIMESTAMP_LTZ(3)' : type}`;
  const columns = [
    ...members.map(declared),
    `data ROW<${data.map(declared).join()}>`,
    ...(words.has('PartitionId') ? ["PartitionId INT METADATA FROM 'partition'"] : []),
    ...(clock ? [CLOCKS[clock]] : []),
  ];
  const flat = [
    ...members.map(([name, , alias = name]) => `\`${name}\` AS ${alias}`),
    ...data.map(([name]) => `data.${name} AS ${name}`),
    ...['PartitionId', 'arrival'].filter((name) => words.has(name)),
  ];
  const offsets = ends.map((offset, partition) => `partition:${partition},offset:${offset}`).join(';');
  return [
    `CREATE TABLE readings (${columns.join()}) WITH (
       ${kafka(TELEMETRY)}, 'properties.max.poll.records' = '5000', 'properties.receive.buffer.bytes' = '-1',
       'scan.startup.mode' = 'earliest-offset',
       'scan.bounded.mode' = 'specific-offsets', 'scan.bounded.specific-offsets' = '${offsets}')`,
    `CREATE VIEW events AS SELECT ${flat.join()} FROM readings`,
    ...parts.map(([view, type]) => `CREATE VIEW ${view} AS SELECT * FROM events WHERE kind = '${type}'`),
    // The broker flushes every batch, so small ones would hold Flink back.
    `CREATE TABLE results WITH (
       ${kafka(output)}, 'sink.delivery-guarantee' = 'at-least-once',
       'properties.batch.size' = '524288', 'properties.linger.ms' = '50')
     AS ${select}`,
  ];
}
