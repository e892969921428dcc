import { once } from 'node:events';
import http, { type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { basicAuthorization, HubClient } from '#core/api';
import { TidegateError } from '#core/base';
import { parseConnectionString } from '#core/credentials';

export interface HubAccess {
  /** A policy's, with `ServiceConnect`. */
  readonly connectionString: string;
  /** The hub's API. Defaults to `https://HOST:8443`. */
  readonly url?: string;
  /** The hub's CA in PEM, unless Node trusts it already. */
  readonly ca?: string | Buffer;
}

const DEFAULT_PORT = 8443;
const SILENCE_MS = 30_000;
const REMEDIES = { ca: "Give the hub's CA as `ca`: see `tidegate ca`.", url: 'Is it running, and is `url` right?' };

/** The hub's HTTP API. It sends with Node's own client, since `fetch` takes no CA. */
export class HubApi extends HubClient {
  readonly #agent: http.Agent;

  constructor({ connectionString, url: given, ca }: HubAccess) {
    const parts = parseConnectionString(connectionString ?? '');
    const { HostName: host, SharedAccessKeyName: name, SharedAccessKey: key } = parts;
    if (!host || !name || !key) {
      throw new TidegateError(
        'setting.invalid',
        'The connection string needs HostName, SharedAccessKeyName and SharedAccessKey. See `tidegate policy show`.',
      );
    }
    const url = given ?? `https://${host.replace(/^([^:]*):\d+$/, '$1')}:${DEFAULT_PORT}`;
    if (!/^https?:\/\//.test(url) || !URL.canParse(url))
      throw new TidegateError('setting.invalid', 'The option url must be like https://HOST:8443.');
    const agent = new (url.startsWith('https:') ? https : http).Agent({ keepAlive: true, ca });
    const headers = { authorization: basicAuthorization(name, key) };
    super({ url, headers, remedies: REMEDIES, send: (...sent) => send(agent, ...sent) });
    this.#agent = agent;
  }

  close(): void {
    this.#agent.destroy();
  }
}

async function send(agent: http.Agent, url: string, { method, headers: given, body }: RequestInit): Promise<Response> {
  const isForm = body instanceof URLSearchParams;
  const headers = {
    ...given,
    ...(isForm && { 'content-type': 'application/x-www-form-urlencoded' }),
  } as OutgoingHttpHeaders;
  const request = (url.startsWith('https:') ? https : http).request(url, {
    method,
    headers,
    agent,
    timeout: SILENCE_MS,
  });
  request
    .on('timeout', () => request.destroy(new Error(`no answer within ${SILENCE_MS / 1000} s`)))
    .on('error', () => {});
  const [response] = (await once(request.end(isForm ? body.toString() : body), 'response')) as [IncomingMessage];
  return new Response((await text(response)) || null, {
    status: response.statusCode,
    headers: { 'content-type': response.headers['content-type'] ?? '' },
  });
}
