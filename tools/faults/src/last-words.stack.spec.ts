import { mkdtempSync, rmSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { Database, isUnreachable } from '#platform/postgres';
import { eventually, range } from '#testing';
import { openLastWords } from './cluster/last-words.js';
import { Postgres } from './cluster/postgres.js';
import { prepareSite } from './cluster/site.js';

const silent = { debug() {}, info() {}, warn() {}, error() {} };
const folder = mkdtempSync(path.join(os.tmpdir(), 'tidegate-faults-'));
let postgres;

beforeAll(async () => {
  postgres = await Postgres.prepare(await prepareSite(folder, false));
  await postgres.start();
});

afterAll(async () => {
  await postgres.stop();
  rmSync(folder, { recursive: true, force: true });
});

const USES = {
  pool: (database) => Promise.all(range(2).map(() => database.rows('SELECT'))),
  'long transaction': (database) => database.longTransaction((sql) => sql.rows('SELECT')),
  cursor: (database) =>
    database.cursors.read({ text: 'SELECT', values: [] }, { signal: new AbortController().signal, seconds: 60 }).next(),
};

// The first two replies are the sign-in's and the first statement's. Vitest fails a run on an uncaught error.
test.each(Object.keys(USES).flatMap((use) => range(2).map((reply) => [use, reply])))(
  'a new connection of a %s that ends right behind reply %i fails no more than its own work',
  async (use, reply) => {
    const ending = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'doomed'`;
    const end = vi.fn(() => postgres.rows(ending));
    const proxy = await openLastWords({ port: postgres.port, reply, end });
    onTestFinished(proxy.close);
    const url = postgres.urlAt(proxy.port);
    const database = await Database.open({ url, poolSize: 2, instanceId: 'doomed', log: silent });
    onTestFinished(() => database.close());

    proxy.arm();
    await USES[use](database).catch((error) => expect(error).toSatisfy(isUnreachable));
    expect(end).toHaveBeenCalledOnce();
    await eventually(() => USES[use](database));
  },
);
