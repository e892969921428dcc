import { DataSource } from 'typeorm';
import { expect, test } from 'vitest';
import { querySql, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { migrate, MIGRATIONS } from './index.js';

const hub = useSharedHub();

test("the first release's tables open whole", async () => {
  const name = unique('released');
  await querySql(hub.status.databaseUrl, `CREATE DATABASE "${name}"`);
  const url = hub.status.databaseUrl.replace(/\w+$/, name);
  const upTo = (count) => migrate(new DataSource({ type: 'postgres', url, migrations: MIGRATIONS.slice(0, count) }));

  await upTo(1);
  await querySql(
    url,
    `INSERT INTO streams VALUES ('telemetry', 4, 7);
     INSERT INTO consumer_groups OVERRIDING SYSTEM VALUE VALUES (1, 'g', 'processor', 'g', 'telemetry', '{}', 1, false, false);
     INSERT INTO tasks (group_id, task, format, positions) VALUES (1, 0, 1, '[]');
     INSERT INTO dead_letters (group_id, task, stream, partition, log_offset, arrived_at, headers, body, reason)
     VALUES (1, 0, 'telemetry', 0, 5, now(), '', 'x', 'bad');
     INSERT INTO devices VALUES ('valve', '1', 3, 'enabled', NULL, now(), 'first key', 'second key');
     INSERT INTO device_sessions VALUES ('valve', 7, 'gone', '{"devices/valve/messages/devicebound/#":1}');
     INSERT INTO commands (device_id, message_id, body, is_json, properties, state, caused_at, expires_at)
     VALUES ('valve', 'm', 'OPEN', false, '{}', 'queued', now(), now())`,
  );
  const tables = ['streams', 'consumer_groups', 'tasks', 'dead_letters', 'devices', 'device_sessions', 'commands'];
  const contents = () => Promise.all(tables.map((table) => querySql(url, `SELECT * FROM ${table}`)));
  const before = await contents();
  await upTo(MIGRATIONS.length);
  expect(await contents()).toMatchObject(before);
  expect(await querySql(url, 'SELECT * FROM definitions')).toEqual([]);
  expect(await querySql(url, 'SELECT * FROM twins')).toMatchObject([{ device_id: 'valve', desired: { $version: 1 } }]);
});
