import { expect, onTestFinished, test } from 'vitest';
import { Database } from '#platform/postgres';
import { Chores } from '#platform/service';
import { eventually, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { Relay } from './relay.js';

const hub = useSharedHub();

test('a reserved batch behind one that another process sends is left to any process', async () => {
  const kind = unique('kind');
  const stream = await hub.addStream();
  const database = await Database.open({ url: hub.status.databaseUrl, poolSize: 2, instanceId: kind, log: console });
  const chores = new Chores(database, console);
  onTestFinished(async () => {
    chores.onModuleDestroy();
    await database.rows('DELETE FROM outbox WHERE kind = $1', [kind]);
    await database.close();
  });
  const add = (payload, tries) =>
    database.value(
      `INSERT INTO outbox (kind, origin, stream, destination, target, payload, items, tries, next_try_at)
       VALUES ($1, '0/0', $2, $2, '{}', $3, 1, $4, now() + interval '1 hour') RETURNING id`,
      [kind, stream, Buffer.from(payload), tries],
    );
  const sent = [];
  const send = async ({ payloads }) => void sent.push(...payloads.map(String));
  const relay = new Relay({ kind, lockMs: 10_000, queuesAtOnce: 1, batchesATry: 10, send }, database, console, chores);

  const taken = await add('first', 1);
  relay.handOver(await add('second', 0), Buffer.from('second'));
  await eventually(() => expect(relay.inHand.ids).toEqual([]));
  await database.rows('DELETE FROM outbox WHERE id = $1', [taken]);
  await eventually(() => expect(sent).toEqual(['second']));
});
