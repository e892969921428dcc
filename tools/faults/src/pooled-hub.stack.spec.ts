// A whole hub as a host would have it: behind PgBouncer, and with messages as large as the settings allow.
import { mkdtempSync, rmSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventually, Hub, typed } from '#testing';
import { startPgBouncer } from './cluster/pgbouncer.js';
import { Postgres } from './cluster/postgres.js';
import { prepareSite } from './cluster/site.js';

const MB = 1024 * 1024;
const folder = mkdtempSync(path.join(os.tmpdir(), 'tidegate-faults-'));
let postgres, pooler, hub;

beforeAll(async () => {
  const site = await prepareSite(folder, false);
  postgres = await Postgres.prepare(site);
  await postgres.start();
  const port = site.nextPort();
  pooler = startPgBouncer(postgres.urlAt(postgres.port), port, []);
  hub = await Hub.start({
    env: { TIDEGATE_DATABASE_URL: postgres.urlAt(port), TIDEGATE_MAX_MESSAGE_BYTES: `${4 * MB}` },
  });
});

afterAll(async () => {
  await hub?.remove();
  await Promise.all([pooler.stop(), postgres.stop()]);
  rmSync(folder, { recursive: true, force: true });
});

test('a device is seen as connected, and events become rows', async () => {
  const device = await hub.connectedDevice();
  await eventually(async () =>
    expect(await hub.get(`/devices/${device.id}`)).toMatchObject({ connectionState: 'Connected' }),
  );
  const { name } = await hub.define([typed('N Integer')]);
  await hub.post(`/api/events/${name}`, [{ N: 1 }]);
  await eventually(async () => expect((await hub.get(`/odata/${name}`)).value).toMatchObject([{ N: 1 }]));
});

test('an event whose key would double it past what a topic takes is refused, and those beside it are not stored', async () => {
  const stream = await hub.addStream({ partitions: 1 });
  const event = (bytes) => ({ specversion: '1.0', id: '1', source: 's', type: 't', subject: 'x'.repeat(bytes) });
  const post = (...events) =>
    hub.request('POST', `/api/streams/${stream}/events`, events, {
      'content-type': 'application/cloudevents-batch+json',
    });
  expect(await post(event(1), event(4 * MB - 100))).toMatchObject({
    status: 413,
    text: expect.stringMatching('With its key'),
  });
  expect((await post(event(250_000), event(3.5 * MB - 1000))).status).toBe(202);
  expect(await hub.bodies(stream)).toHaveLength(2);
});

test("a job's row with such a key becomes a dead letter, and the next goes on", async () => {
  const output = await hub.addStream({ partitions: 1 });
  const job = await hub.addJob('SELECT k FROM feed', { outputs: { output: { stream: output, key: 'k' } } });
  await hub.post(`/api/streams/${job.feed}/events`, [{ k: 'x'.repeat(4 * MB - 100) }, { k: 'next' }]);
  await eventually(async () => expect(await hub.bodies(output)).toEqual([{ k: 'next' }]));
  expect(JSON.stringify(await hub.deadLetters(job.name))).toContain('key is over the limit');
});
