import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { Database } from '#platform/postgres';
import { readSettings } from '#platform/settings';
import { eventually, range, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
// eslint-disable-next-line @nx/enforce-module-boundaries -- the contract is test code, which the library does not export
import { checkpoint, testStoreContract } from '../../../libs/streams/leases/src/testing/store-contract.js';
import { PostgresCheckpointStore } from '#streams/groups';
import { CommandWriter } from '#devices/commands';
import { EffectWriters } from '#streams/groups';

const hub = useSharedHub();

async function open(url = hub.status.databaseUrl) {
  const database = await Database.open({ url, poolSize: 4, instanceId: unique('test'), log: console });
  onTestFinished(() => database.close());
  return database;
}

async function setUp() {
  const [database, kind] = [await open(), unique('kind')];
  await hub.post('/api/streams', { name: kind, partitions: 1 });
  await hub.post('/api/consumer-groups', { name: kind, stream: kind });
  await database.rows('UPDATE consumer_groups SET kind = name WHERE name = $1', [kind]);
  const writers = new EffectWriters();
  new CommandWriter(writers, readSettings({}));
  const store = new PostgresCheckpointStore(database, writers);
  return { database, kind, store };
}

const LAST_STEP = { effects: [{ kind: 'test' }] };

/** A store whose checkpoints, if they hold `LAST_STEP`, end with this work. */
function endingWith(database, work) {
  const writers = new EffectWriters();
  writers.add({ kind: 'test', write: (_, { sql }) => work(sql) });
  return new PostgresCheckpointStore(database, writers);
}

async function leased() {
  const world = await setUp();
  const worker = { id: unique('worker'), kind: world.kind };
  const [lease] = await world.store.claim(worker, (await world.store.renew(worker, 60_000)).tasks);
  return { ...world, worker, lease };
}

testStoreContract(setUp);

test('a checkpoint that fails part of the way stores none of itself', async () => {
  const { store, lease } = await leased();
  const unknown = checkpoint(1, { state: [['k', Buffer.from('v')]], effects: [{ kind: 'missing' }] });
  await expect(store.commit(lease, unknown)).rejects.toThrow('a writer for effects of the kind "missing"');
  expect(await store.load(lease)).toMatchObject({ checkpoint: 0, state: new Map() });
});

test('deleting a key reads no other state, also if the planner takes the task for small', async () => {
  const [other, { database, store, lease }] = [await leased(), await leased()];
  const stateOf = (count, value) => range(count).map((n) => [`key ${n}`, value]);
  await other.store.commit(other.lease, checkpoint(1, { state: stateOf(5001, Buffer.alloc(1000)) }));
  await other.store.commit(other.lease, checkpoint(2, { state: stateOf(5000, null) }));
  await database.rows('ANALYZE task_state');
  await store.commit(lease, checkpoint(1, { state: stateOf(5000, Buffer.from('x')) }));

  let rowsRead;
  const reads = `SELECT seq_tup_read + idx_tup_fetch AS rows FROM pg_stat_xact_user_tables WHERE relname = 'task_state'`;
  // A new connection, since the counts begin with it.
  const counting = endingWith(await open(), async (sql) => ([{ rows: rowsRead }] = await sql.rows(reads)));
  await counting.commit(lease, checkpoint(2, { ...LAST_STEP, state: stateOf(3, null) }));
  expect(rowsRead).toBeLessThan(10);
  expect((await store.load(lease)).state.size).toBe(4997);
});

test('a command is queued once however often its checkpoint is sent, and never fails it', async () => {
  const { store, lease } = await leased();
  const device = await hub.addDevice();
  const command = (deviceId, body = 'x') => ({ kind: 'command', deviceId, body: Buffer.from(body), isJson: false });
  const commands = [
    command('no\0such\ud800device'),
    command(device.id, 'x'.repeat(70_000)),
    ...range(51).map(() => command(device.id)),
  ];
  expect(await Promise.all(range(3).map(() => store.commit(lease, checkpoint(1, { effects: commands }))))).toEqual([
    true,
    true,
    true,
  ]);
  expect(await device.commandStates()).toEqual(['undeliverable', ...Array(50).fill('queued'), 'undeliverable']);
});

test.each([
  ['between two statements', (_, thaw) => thaw.fired],
  [
    'inside a statement',
    (sql, _, { id }) =>
      sql.rows(`SET LOCAL statement_timeout = 0; SET LOCAL application_name = '${id}'; SELECT pg_sleep(600)`),
  ],
])('a worker frozen in its checkpoint, %s, does not block the takeover', async (_, freeze) => {
  const { database, store, worker, lease, kind } = await leased();
  const [locked, thaw] = [signal(), signal()];
  const freezing = endingWith(database, (sql) => (locked.fire(), freeze(sql, thaw, worker)));
  const frozen = freezing.commit(lease, checkpoint(1, LAST_STEP)).catch(() => 'failed');
  await locked.fired;
  await store.renew(worker, -1);

  const heir = { id: unique('heir'), kind };
  const next = await eventually(async () => {
    const won = await store.claim(heir, (await store.renew(heir, 60_000)).tasks);
    expect(won).toHaveLength(1);
    return won[0];
  });
  thaw.fire();
  expect([await frozen, (await store.load(next)).checkpoint]).toEqual(['failed', 0]);
});

test('leases are renewed while more checkpoints wait than there are connections', async () => {
  const { database, worker, lease } = await leased();
  const [locked, thaw] = [signal(), signal()];
  const store = endingWith(database, () => (locked.fire(), thaw.fired));
  let stored = 0;
  const commits = range(3 * database.poolSize).map(() =>
    store.commit(lease, checkpoint(1, LAST_STEP)).finally(() => stored++),
  );
  await locked.fired;
  expect([(await store.renew(worker, 60_000)).workers, stored]).toEqual([[worker.id], 0]);
  thaw.fire();
  expect(new Set(await Promise.all(commits))).toEqual(new Set([true]));
});

test('replicas that start together on an empty database migrate it once', async () => {
  const [name, admin] = [unique('empty'), await open()];
  await admin.rows(`CREATE DATABASE ${pg.escapeIdentifier(name)}`);
  const [database] = await Promise.all(range(5).map(() => open(hub.status.databaseUrl.replace(/postgres$/, name))));
  expect(
    await database.rows('SELECT count(*) - count(DISTINCT name) AS repeats, count(*) > 0 AS ran FROM migrations'),
  ).toEqual([{ repeats: 0, ran: true }]);
});

function signal() {
  let fire;
  const fired = new Promise((resolve) => (fire = resolve));
  return { fire, fired };
}
