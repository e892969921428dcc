import { mkdtempSync, rmSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Database, isUnreachable } from '#platform/postgres';
import { range } from '#testing';
import { Postgres } from './cluster/postgres.js';
import { prepareSite } from './cluster/site.js';

const silent = { debug() {}, info() {}, warn() {}, error() {} };

test('connections to Postgres that are half open leave the pool together, under TLS too', async () => {
  const folder = mkdtempSync(path.join(os.tmpdir(), 'tidegate-faults-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const postgres = await Postgres.prepare(await prepareSite(folder, true));
  onTestFinished(() => postgres.stop());
  await postgres.start();
  const link = await postgres.openLink();
  onTestFinished(() => link.close());
  const url = postgres.urlAt(link.port);
  const database = await Database.open({ url, poolSize: 3, instanceId: 'test', log: silent });
  onTestFinished(() => database.close());
  await new Promise((onListening) => database.listen('news', { onNews() {}, onListening }));
  const onEachConnection = () => range(3).map(() => database.rows('SELECT 1 AS one'));
  await Promise.all(onEachConnection());

  link.halfOpen();
  const startMs = performance.now();
  const failures = await Promise.allSettled(onEachConnection());
  expect(failures.map(({ reason }) => isUnreachable(reason))).toEqual([true, true, true]);
  expect(performance.now() - startMs).toBeLessThan(29_000);
  expect(await Promise.all(onEachConnection())).toEqual(range(3).map(() => [{ one: 1 }]));
});
