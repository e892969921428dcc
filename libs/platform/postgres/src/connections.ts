import type pg from 'pg';
import type { Log } from '#core/base';
import { inspectSessions } from './session-check.js';
import { clientWith, type SessionSettings } from './session-client.js';

export type Connection = pg.PoolConfig & { readonly Client: typeof pg.Client };

/** An idle connection holds one of the pooler's few, which all services share, and a new one costs little there. */
const POOLED_IDLE_MS = 250;
const WARN_EVERY_MS = 60_000;

/** Tries the URL, and gives the way to configure connections to it. */
export async function connectionsTo(
  url: string,
  instanceId: string,
  log: Pick<Log, 'warn'>,
): Promise<(settings?: SessionSettings) => Connection> {
  const plain = {
    connectionString: url,
    application_name: instanceId,
    connectionTimeoutMillis: 5000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  };
  const { isPooled } = await inspectSessions(plain);
  let warnedAtMs = -Infinity;
  const onKeptWaiting = () => {
    if (!isPooled || performance.now() - warnedAtMs < WARN_EVERY_MS) return;
    warnedAtMs = performance.now();
    log.warn(
      'The pooler of TIDEGATE_DATABASE_URL has no connection to give. If Postgres is up, raise its default_pool_size.',
    );
  };
  return (settings) => ({
    ...plain,
    ...(isPooled && { idleTimeoutMillis: POOLED_IDLE_MS }),
    // The name is set again, since one in the URL would take its place.
    Client: clientWith({ application_name: instanceId, ...settings }, onKeptWaiting),
  });
}
