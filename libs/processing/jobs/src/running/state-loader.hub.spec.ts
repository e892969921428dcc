import { createRequire } from 'node:module';
import { expect, onTestFinished, test } from 'vitest';
import { Memory, State, TemporaryDisk, Writer } from '#languages/stream-sql';
import { EffectWriters, PostgresCheckpointStore } from '#streams/groups';
import { eventually, range, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { StateLoader } from './state-loader.js';

// A thread runs only compiled code.
const { Database } = await import(createRequire(import.meta.url).resolve('#platform/postgres'));
const hub = useSharedHub();
const memory = new Memory(2 ** 20, new TemporaryDisk());
const textOf = (n) => `${n}-`.repeat(2000);
const NOTHING = { positions: [], effects: [], withheld: {}, deadLetters: [], replayedDeadLetterIds: [], gaps: [] };

/** A task whose state is a log of 3 MB, and a run of it that has gone on before that is read. */
async function goneOnEarly() {
  const kind = unique('kind');
  const database = await Database.open({ url: hub.status.databaseUrl, poolSize: 4, instanceId: kind, log: console });
  await hub.post('/api/streams', { name: kind, partitions: 1 });
  await hub.post('/api/consumer-groups', { name: kind, stream: kind });
  await database.rows('UPDATE consumer_groups SET kind = name WHERE name = $1', [kind]);
  const store = new PostgresCheckpointStore(database, new EffectWriters());
  const worker = { id: unique('worker'), kind };
  const [lease] = await store.claim(worker, (await store.renew(worker, 60_000)).tasks);
  const first = new State(memory);
  const written = first.log('own');
  const addresses = range(400).map((n) => written.append(new Writer().sizedText(textOf(n))));
  await store.commit(lease, { ...NOTHING, number: 1, state: first.takeChanges() });

  const state = new State(memory);
  const faults = [];
  let resume;
  const held = new Promise((resolve) => (resume = resolve));
  // The reading in the background waits for the test.
  const slow = {
    blocking: database.blocking,
    rows: async (...query) => (state.isWhole || (await held), database.rows(...query)),
  };
  const run = new AbortController();
  onTestFinished(() => (run.abort(), resume(), database.close()));
  await new StateLoader(slow, lease, state, run.signal).load(100_000, (error) => faults.push(error.message));
  const log = state.log('own');
  const read = (n) => log.read(addresses[n], new Writer()).sizedText();
  return { database, store, lease, state, faults, resume, read };
}

test('a run gets what it needs of a large state at once, and the rest later', async () => {
  const { state, faults, resume, read } = await goneOnEarly();
  expect([read(399), state.isWhole]).toEqual([textOf(399), false]);
  resume();
  await eventually(() => expect(state.isWhole).toBe(true));
  expect([range(400).map(read), faults]).toEqual([range(400).map(textOf), []]);
});

test('it reads nothing once its lease has ended, since another may have written', async () => {
  const { store, lease, state, faults, resume, read } = await goneOnEarly();
  await store.release(lease);
  expect(() => read(399)).toThrow('The lease has ended.');
  resume();
  await eventually(() => expect(faults).toEqual(['The lease has ended.']));
  expect(state.isWhole).toBe(false);
});

test('the process does not wait long for Postgres, and takes no late answer for the next', async () => {
  const { database } = await goneOnEarly();
  await database.blocking.during(async (rowsNow) => {
    expect(() => rowsNow('SELECT pg_sleep(2.2)', [])).toThrow('Postgres has taken over 2 s.');
    await eventually(() => expect(rowsNow('SELECT $1::int AS n', [7])).toEqual([{ n: 7 }]));
    expect(() => rowsNow('SELECT 1 / 0', [])).toThrow('division by zero');
  });
});
