import { mkdtempSync, rmSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { BACKING_USER } from '#clients/local-stack';
import { ensureReaderRole } from '#data/data-sets';
import { Database } from '#platform/postgres';
import { eventually, querySql, range } from '#testing';
import { startPgBouncer } from './cluster/pgbouncer.js';
import { Postgres } from './cluster/postgres.js';
import { prepareSite } from './cluster/site.js';

const silent = { debug() {}, info() {}, warn() {}, error() {} };
const folder = mkdtempSync(path.join(os.tmpdir(), 'tidegate-faults-'));
let site, postgres, direct;

beforeAll(async () => {
  site = await prepareSite(folder, false);
  postgres = await Postgres.prepare(site);
  await postgres.start();
  direct = postgres.urlAt(postgres.port);
});

afterAll(async () => {
  await postgres.stop();
  rmSync(folder, { recursive: true, force: true });
});

const asAdmin = (statement) => querySql(postgres.urlAt(postgres.port, BACKING_USER, 'postgres'), statement);
const open = (url) => Database.open({ url, poolSize: 2, instanceId: 'replica', log: silent });
const refusalOf = (url) =>
  open(url).then(
    (database) => database.close(),
    ({ kind, message }) => ({ kind, message }),
  );
const refusal = (kind, cause) => ({ kind, message: expect.stringMatching(`TIDEGATE_DATABASE_URL.*${cause}`) });

async function behindPgBouncer(...settings) {
  const port = site.nextPort();
  onTestFinished(startPgBouncer(direct, port, settings).stop);
  const url = postgres.urlAt(port);
  await eventually(() => querySql(url, 'SELECT'));
  return url;
}

const WRONG = [
  ['password', (url) => url.replace(/:[^:]*@/, ':wrong@'), 'authentication failed'],
  ['user', (url) => url.replace('//hub', '//stranger'), 'authentication failed'],
  ['database', (url) => url.replace(/hub$/, 'other'), 'database'],
  ['sslmode', (url) => `${url}?sslmode=verify-full`, 'SSL'],
];

describe('directly', () => {
  test.each(WRONG)('a wrong %s stops the start', async (_, spoil, cause) => {
    expect(await refusalOf(spoil(direct))).toEqual(refusal('invalid', cause));
  });

  test('a missing right stops the start', async () => {
    await asAdmin('CREATE DATABASE theirs');
    expect(await refusalOf(direct.replace(/hub$/, 'theirs'))).toEqual(refusal('invalid', 'permission denied'));

    const database = await open(direct);
    onTestFinished(() => database.close());
    await expect(ensureReaderRole(database, 'sixteen-characters')).rejects.toMatchObject({
      kind: 'invalid',
      message: expect.stringMatching('TIDEGATE_READER_PASSWORD.*permission denied'),
    });
  });

  test.each([
    ['read-only', 'SET default_transaction_read_only = on'],
    ['too many connections', 'CONNECTION LIMIT 0'],
  ])('"%s" is waited for', async (cause, change) => {
    const name = cause.replace(/\W/g, '_');
    await asAdmin(`CREATE DATABASE ${name} OWNER hub`);
    await asAdmin(`ALTER DATABASE ${name} ${change}`);
    expect(await refusalOf(direct.replace(/hub$/, name))).toEqual(refusal('unavailable', cause));
  });
});

describe('behind PgBouncer', () => {
  test('timeouts hold, news arrives, and the name of a process goes with it', async () => {
    const database = await open(`${await behindPgBouncer()}?application_name=other`);
    const timeouts = `SELECT current_setting('statement_timeout') AS statement, current_setting('idle_session_timeout') AS idle,
                             current_setting('idle_in_transaction_session_timeout') AS transaction`;
    expect(await database.rows(timeouts)).toEqual([{ statement: '25s', idle: '30s', transaction: '5s' }]);
    expect(await database.longTransaction((sql) => sql.rows(timeouts))).toMatchObject([{ statement: '0', idle: '0' }]);

    const news = new Promise((onNews) =>
      database.listen('news', { onNews, onListening: () => void database.notify('news', ['hello']) }),
    );
    expect(await news).toBe('hello');

    const sessions = () => postgres.rows(`SELECT FROM pg_stat_activity WHERE application_name = 'replica'`);
    expect(await sessions()).not.toEqual([]);
    await database.close();
    await eventually(async () => expect(await sessions()).toEqual([]));
  });

  test.each(['transaction', 'statement'])('pooling by %s stops the start', async (mode) => {
    const url = await behindPgBouncer(`pool_mode = ${mode}`);
    expect(await refusalOf(url)).toEqual(refusal('invalid', 'shares sessions'));
  });

  test.each([
    ...WRONG,
    ['database behind it', (url) => url.replace(/hub$/, 'dropped'), 'does not exist'],
    ['parameter', (url) => `${url}?statement_timeout=1000`, 'unsupported startup parameter'],
  ])('a wrong %s stops the start', async (_, spoil, cause) => {
    expect(await refusalOf(spoil(await behindPgBouncer()))).toEqual(refusal('invalid', cause));
  });

  test.each([
    ['max_client_conn = 1', 'no more connections'],
    ['default_pool_size = 1', 'timeout'],
  ])('a pooler that is full at %s is waited for', async (setting, cause) => {
    expect(await refusalOf(await behindPgBouncer(setting))).toEqual(refusal('unavailable', cause));
  });

  test('a pool that fills up later is named in the log', async () => {
    const log = { ...silent, warn: vi.fn() };
    const url = await behindPgBouncer('default_pool_size = 2');
    const database = await Database.open({ url, poolSize: 3, instanceId: 'replica', log });
    onTestFinished(() => database.close());
    void Promise.allSettled(range(3).map(() => database.rows('SELECT pg_sleep(20)')));
    await eventually(() =>
      expect(log.warn).toHaveBeenCalledExactlyOnceWith(expect.stringMatching('default_pool_size')),
    );
  });

  test('a Postgres that is down is waited for', async () => {
    const url = await behindPgBouncer('server_login_retry = 1');
    await postgres.process.stop();
    expect(await refusalOf(url)).toEqual(refusal('unavailable', ''));
    postgres.process.start();
    await eventually(async () => expect(await refusalOf(url)).toBeUndefined());
  });
});
