import type { HubClient } from '../hub-client.js';

/** A frozen service accepts a connection and never answers. */
export const PATIENCE_MS = 10_000;

export const ask = <Reply>(hub: HubClient, route: string): Promise<Reply> =>
  hub.call<Reply>('GET', route, { signal: AbortSignal.timeout(PATIENCE_MS) });
