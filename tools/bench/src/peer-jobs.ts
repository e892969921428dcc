// What each Java peer is told, as the fields of its job.
import type { Hub } from '#testing';
import { ALARM, TEMPERATURE } from './readings.js';

export interface Streams {
  readonly hub: Hub;
  readonly input: string;
  readonly output: string;
}

const topicOf = (stream: string) => `tidegate.${stream}`;

function loginOf(hub: Hub, shading = ''): string {
  const { username, password } = hub.kafka.options.sasl;
  return `${shading}org.apache.kafka.common.security.plain.PlainLoginModule required username="${username}" password="${password}";`;
}

export function kafkaStreamsJob({ hub, input, output }: Streams, events: number): string[] {
  return [hub.kafka.options.brokers.join(), loginOf(hub), topicOf(input), topicOf(output), String(events)];
}

export function flinkJob({ hub, input, output }: Streams, select: string, columns: readonly string[]): string[] {
  const kafka = (stream: string) => `
    'connector' = 'kafka', 'properties.bootstrap.servers' = '${hub.kafka.options.brokers.join()}',
    'topic' = '${topicOf(stream)}', 'properties.security.protocol' = 'SASL_PLAINTEXT',
    'properties.sasl.mechanism' = 'PLAIN',
    'properties.sasl.jaas.config' = '${loginOf(hub, 'org.apache.flink.kafka.shaded.')}',
    'format' = 'json', 'json.timestamp-format.standard' = 'ISO-8601'`;
  const view = (name: string, type: string) =>
    `CREATE VIEW ${name} AS SELECT source, \`time\` AS moment, data.\`value\` AS heat FROM readings WHERE \`type\` = '${type}'`;
  return [
    `CREATE TABLE readings (
       \`type\` STRING, source STRING, \`time\` TIMESTAMP_LTZ(3), data ROW<\`value\` DOUBLE>,
       WATERMARK FOR \`time\` AS \`time\` - INTERVAL '5' SECOND
     ) WITH (
       ${kafka(input)}, 'properties.max.poll.records' = '5000', 'properties.receive.buffer.bytes' = '-1',
       'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset')`,
    view('temperatures', TEMPERATURE),
    view('alarms', ALARM),
    // The broker flushes every batch, so small ones would hold Flink back.
    `CREATE TABLE results (source STRING, moment TIMESTAMP_LTZ(3), ${columns.map((name) => `${name} DOUBLE`).join()})
     WITH (
       ${kafka(output)}, 'sink.delivery-guarantee' = 'at-least-once',
       'properties.batch.size' = '524288', 'properties.linger.ms' = '50')`,
    `INSERT INTO results ${select}`,
  ];
}
