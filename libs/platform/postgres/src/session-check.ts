import { randomUUID } from 'node:crypto';
import type pg from 'pg';
import { itemAt, TidegateError, withinMs } from '#core/base';
import { clientWith } from './session-client.js';

const NEWS_MS = 2000;
const ANSWER_MS = 5000;

/**
 * Refuses a pooler that lends a session for one transaction at a time. Behind one, nothing would fail: `LISTEN` would
 * hear nothing, locks and timeouts would pass to other clients, and `pg_stat_activity` would not show who is alive.
 */
export async function inspectSessions(connection: pg.ClientConfig): Promise<{ isPooled: boolean }> {
  const Client = clientWith({});
  const config = { ...connection, query_timeout: ANSWER_MS };
  const listener = new Client(config);
  const sender = new Client(config);
  const channel = listener.escapeIdentifier(randomUUID());
  let hasHeard = false;
  const heard = new Promise((resolve) => listener.once('notification', () => resolve((hasHeard = true))));
  let isPooled: boolean;
  try {
    await listener.connect();
    await listener.query(`LISTEN ${channel}`);
    const { rows } = await listener.query<{ pid: number }>('SELECT pg_backend_pid() AS pid');
    // A pooler makes up the process id that it gives at the sign-in.
    isPooled = itemAt(rows, 0).pid !== Reflect.get(listener, 'processID');
    await sender.connect();
    await sender.query(`NOTIFY ${channel}`);
    await withinMs(NEWS_MS, heard);
    // On a connection that is merely slow, the news comes before this answer.
    await listener.query(`UNLISTEN ${channel}`);
  } finally {
    for (const client of [listener, sender]) void client.end();
  }
  if (hasHeard) return { isPooled };
  throw new TidegateError(
    'database.invalid',
    'TIDEGATE_DATABASE_URL leads to a pooler that shares sessions between clients, so LISTEN hears nothing.',
    "Set the pooler's pool_mode to session, or connect to Postgres directly.",
  );
}
