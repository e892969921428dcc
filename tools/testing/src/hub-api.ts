/* eslint-disable @typescript-eslint/no-explicit-any, @typescript-eslint/no-unsafe-assignment -- tests check the replies' shapes */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import type { GroupView } from '#core/api';
import { DataFolder, type StackStatus } from '#clients/local-stack';
import { OWNER_POLICY, parseConnectionString } from '#core/credentials';
import { eventually } from './helpers.js';
import { KnownSecrets } from './secrets.js';

/** Calls a hub's HTTP API as its owner. */
export class HubApi {
  readonly folder: DataFolder;
  /** This is as of the hub's last `ready()`. */
  status!: StackStatus;
  protected readonly secrets: KnownSecrets;

  constructor(readonly data: string) {
    this.folder = new DataFolder(data);
    this.secrets = new KnownSecrets(this.folder);
  }

  get ca(): string {
    return fs.readFileSync(this.status.caFile!, 'utf8');
  }

  get ownerHeaders(): Record<string, string> {
    const key = parseConnectionString(this.status.ownerConnectionString).SharedAccessKey!;
    return { authorization: `Basic ${btoa(`${OWNER_POLICY}:${key}`)}`, 'content-type': 'application/json' };
  }

  /** A body that is not text or bytes already is sent as JSON. */
  async request(method: string, route: string, body?: unknown, headers: Record<string, string> = {}) {
    const response = await fetch(this.status.apiUrl + route, {
      method,
      body: typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body),
      headers: { ...this.ownerHeaders, ...headers },
    });
    const text = await response.text();
    this.secrets.learnFrom(text);
    const json = response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : undefined;
    return { status: response.status, headers: response.headers, text, json };
  }

  async call<Reply = any>(
    method: string,
    route: string,
    body?: unknown,
    headers?: Record<string, string>,
  ): Promise<Reply> {
    const { status, text, json } = await this.request(method, route, body, headers);
    assert.ok(status < 300, `${method} ${route} answered ${status}: ${text}`);
    return json as Reply;
  }

  get = <Reply = any>(route: string) => this.call<Reply>('GET', route);
  post = <Reply = any>(route: string, body?: unknown) => this.call<Reply>('POST', route, body);
  group = (name: string) => this.get<GroupView>(`/api/consumer-groups/${name}`);
  deadLetters = (group: string) => this.get(`/api/dead-letters?consumerGroup=${group}`);

  /** The bodies that a stream holds now. */
  async bodies(stream: string): Promise<unknown[]> {
    return (await this.get<{ body: unknown }[]>(`/api/streams/${stream}/events?from=earliest&limit=100000`)).map(
      ({ body }) => body,
    );
  }

  caughtUp(group: string): Promise<void> {
    return eventually(async () => {
      const { lag, partitions } = await this.group(group);
      assert.ok(lag === 0, `${group} lags: ${JSON.stringify(partitions)}`);
    });
  }
}
