import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { errorText, TidegateError } from '#core/base';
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

/** The hub's HTTP API. It uses Node's own client, since `fetch` takes no CA. */
export class HubApi {
  readonly #url: string;
  readonly #authorization: string;
  readonly #client: typeof http | typeof https;
  readonly #agent: http.Agent;

  constructor({ connectionString, url, ca }: HubAccess) {
    const {
      HostName: host,
      SharedAccessKeyName: name,
      SharedAccessKey: key,
    } = parseConnectionString(connectionString ?? '');
    if (!host || !name || !key) {
      throw new TidegateError(
        'setting.invalid',
        'The connection string needs HostName, SharedAccessKeyName and SharedAccessKey. See `tidegate policy show`.',
      );
    }
    this.#url = url?.replace(/\/$/, '') ?? `https://${host.replace(/^([^:]*):\d+$/, '$1')}:${DEFAULT_PORT}`;
    if (!/^https?:\/\//.test(this.#url) || !URL.canParse(this.#url))
      throw new TidegateError('setting.invalid', 'The option url must be like https://HOST:8443.');
    this.#authorization = `Basic ${Buffer.from(`${name}:${key}`).toString('base64')}`;
    this.#client = this.#url.startsWith('https:') ? https : http;
    this.#agent = new this.#client.Agent({ keepAlive: true, ca });
  }

  async call<Answer>(method: string, path: string, body?: unknown): Promise<Answer> {
    return JSON.parse(await this.request(method, path, body)) as Answer;
  }

  /** A body is sent as JSON, unless it is a form. */
  async request(method: string, path: string, body?: unknown): Promise<string> {
    const [type, sent] =
      body instanceof URLSearchParams ? ['x-www-form-urlencoded', body.toString()] : ['json', JSON.stringify(body)];
    const headers = {
      authorization: this.#authorization,
      ...(body !== undefined && { 'content-type': `application/${type}` }),
    };
    const request = this.#client.request(this.#url + path, {
      method,
      headers,
      agent: this.#agent,
      timeout: SILENCE_MS,
    });
    request
      .on('timeout', () => request.destroy(new Error(`no answer within ${SILENCE_MS / 1000} s`)))
      .on('error', () => {});
    let response: IncomingMessage;
    let answer: string;
    try {
      [response] = (await once(request.end(sent), 'response')) as [IncomingMessage];
      answer = await text(response);
    } catch (error) {
      const cause = errorText(error);
      const remedy = /certificate/.test(cause)
        ? "Give the hub's CA as `ca`: see `tidegate ca`."
        : 'Is it running, and is `url` right?';
      throw new TidegateError('hub.unavailable', `Cannot reach the hub at ${this.#url}: ${cause}.`, remedy);
    }
    if (response.statusCode! < 300) return answer;
    const isOurs = response.headers['content-type']?.startsWith('application/problem+json');
    const problem = (isOurs ? JSON.parse(answer) : {}) as Partial<
      Pick<TidegateError, 'code' | 'remedy'> & { detail: string }
    >;
    throw new TidegateError(
      problem.code ?? 'hub.unavailable',
      problem.detail ?? `${this.#url} answered ${response.statusCode}.`,
      problem.remedy,
    );
  }

  close(): void {
    this.#agent.destroy();
  }
}
