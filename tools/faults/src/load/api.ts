import assert from 'node:assert/strict';
import { OWNER_POLICY } from '#core/credentials';
import type { Outcome } from '../evidence.js';

export interface Write {
  readonly route: string;
  readonly body: unknown;
  readonly headers?: Record<string, string>;
}

const PATIENCE_MS = { write: 6000, call: 30_000 };

/** The hub's HTTP API, as its owner. */
export class Api {
  constructor(
    private readonly port: number,
    private readonly ownerKey: string,
  ) {}

  async call<Reply>(method: string, route: string, body?: unknown): Promise<Reply> {
    const { status, text } = await this.#request(method, { route, body }, PATIENCE_MS.call);
    assert.ok(status < 300, `${method} ${route} answered ${status}: ${text}`);
    return JSON.parse(text) as Reply;
  }

  outcomeOf(write: Write): Promise<Outcome> {
    return this.#request('POST', write, PATIENCE_MS.write).then(
      ({ status }) => (status < 300 ? 'acknowledged' : status < 500 ? 'refused' : 'unknown'),
      () => 'unknown',
    );
  }

  async #request(method: string, { route, body, headers }: Write, patienceMs: number) {
    const authorization = `Basic ${btoa(`${OWNER_POLICY}:${this.ownerKey}`)}`;
    const response = await fetch(`http://127.0.0.1:${this.port}${route}`, {
      method,
      body: JSON.stringify(body),
      headers: { authorization, 'content-type': 'application/json', ...headers },
      signal: AbortSignal.timeout(patienceMs),
    });
    return { status: response.status, text: await response.text() };
  }
}
