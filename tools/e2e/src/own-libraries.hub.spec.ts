// It comes first, so that it sees kafkajs before anything of ours is loaded.
import { kafkajsMethods, original } from './kafkajs-methods.js';
import kafkajs from 'kafkajs';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { EventProcessorHost } from '#clients/sdk';
import { Database } from '#platform/postgres';
import { eventually, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const log = { debug() {}, info() {}, warn() {}, error() {} };

test("a program's own kafkajs is untouched while the SDK runs beside it", async () => {
  const { name, primaryKey } = await hub.post('/api/policies', { name: unique('p'), permissions: ['ServiceConnect'] });
  const stream = await hub.addStream();
  const { name: consumerGroup } = await hub.post('/api/consumer-groups', { name: unique('group'), stream });
  const connectionString = `HostName=localhost;SharedAccessKeyName=${name};SharedAccessKey=${primaryKey}`;
  const host = new EventProcessorHost({ connectionString, url: hub.status.apiUrl, consumerGroup, log });
  onTestFinished(() => host.close());
  const seen = [];
  await host.register({ processEvents: (_, events) => void seen.push(...events) });
  await hub.post(`/api/streams/${stream}/events`, { degrees: -18 });
  await eventually(() => expect(seen).toHaveLength(1));

  // The hub's own connections ask for no topics, so this would be empty on one of them.
  const admin = new kafkajs.Kafka({ ...hub.kafka.options, logLevel: kafkajs.logLevel.NOTHING }).admin();
  onTestFinished(() => admin.disconnect());
  await admin.connect();
  expect(await admin.listTopics()).toContain(`tidegate.${stream}`);
  expect(original.length).toBeGreaterThan(100);
  expect(kafkajsMethods()).toEqual(original);
});

test("only the hub's own connections to Postgres read a bigint as a number", async () => {
  const url = hub.status.databaseUrl;
  const database = await Database.open({ url, poolSize: 2, instanceId: 'test', log });
  onTestFinished(() => database.close());
  const client = new pg.Client(url);
  onTestFinished(() => client.end());
  await client.connect();
  const statement = 'SELECT 5000000000::bigint AS one, ARRAY[2::bigint] AS many';
  expect(await database.rows(statement)).toEqual([{ one: 5e9, many: [2] }]);
  expect((await client.query(statement)).rows).toEqual([{ one: '5000000000', many: ['2'] }]);
});
