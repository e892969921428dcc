import { DataFolder, readOwnerKey, readRunningStack, type HubAccess } from '#clients/local-stack';
import type { HubAddress, HubLimits } from '#core/api';
import { errorText, exactJson, parseExact, TidegateError, type Blame } from '#core/base';
import { formatConnectionString, OWNER_POLICY, parseConnectionString } from '#core/credentials';
import { required, type Settings } from '#platform/settings';

interface Request {
  /** Bytes are sent as they are, and anything else as JSON. */
  readonly body?: unknown;
  readonly headers?: Record<string, string>;
  readonly signal?: AbortSignal;
  /** A status of failure whose answer the caller reads itself. */
  readonly expecting?: number;
}

const CONTINUATION = 'x-ms-continuation';

/** The hub's HTTP API, as the command line uses it. */
export class HubClient {
  static find(settings: Settings): HubClient {
    if (settings.url) return new HubClient(settings.url, connectionStringIn(settings), null, settings.mqttUrl);
    const folder = new DataFolder(settings.data);
    const stack = readRunningStack(folder);
    if (stack) return HubClient.local(stack.access);
    throw notRunning(folder);
  }

  static local({ apiUrl, ownerConnectionString, caFile }: HubAccess): HubClient {
    return new HubClient(apiUrl, ownerConnectionString, caFile);
  }

  readonly url: string;
  readonly #authorization: string;

  private constructor(
    url: string,
    connectionString: string,
    /** Known only for a hub on this machine. */
    readonly caFile: string | null,
    readonly mqttUrl?: string,
  ) {
    const { SharedAccessKeyName: name, SharedAccessKey: key } = parseConnectionString(connectionString);
    if (!name || !key) {
      throw new TidegateError(
        'setting.invalid',
        "TIDEGATE_CONNECTION_STRING must be a policy's, with SharedAccessKeyName and SharedAccessKey.",
      );
    }
    this.url = url.replace(/\/$/, '');
    this.#authorization = `Basic ${Buffer.from(`${name}:${key}`).toString('base64')}`;
  }

  get<Reply>(path: string): Promise<Reply> {
    return this.call('GET', path);
  }

  async call<Reply>(method: string, path: string, request: Request = {}): Promise<Reply> {
    const response = await this.request(method, path, request);
    return (response.status === 204 ? undefined : parseExact(await response.text())) as Reply;
  }

  async request(method: string, path: string, { body, headers, signal, expecting }: Request = {}): Promise<Response> {
    const response = await fetch(this.url + path, {
      method,
      signal,
      body: body === undefined || body instanceof Uint8Array ? body : exactJson(body),
      headers: {
        authorization: this.#authorization,
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...headers,
        accept: `${headers?.accept ?? 'application/json'}, application/problem+json`,
      },
    }).catch((error: Error) => {
      const cause = errorText(error.cause ?? error);
      const remedy = /certificate/.test(cause)
        ? "Set NODE_EXTRA_CA_CERTS to the hub's CA file."
        : 'Is it running? See `tidegate status`.';
      throw new TidegateError('hub.unavailable', `Cannot reach the hub at ${this.url}: ${cause}.`, remedy);
    });
    if (!response.ok && response.status !== expecting) throw await faultOf(response);
    return response;
  }

  /** For the routes that page as Azure's do. */
  async *pages<Row>(method: string, path: string, request: Request = {}): AsyncGenerator<Row[]> {
    for (let { headers } = request; ;) {
      const response = await this.request(method, path, { ...request, headers });
      yield (await response.json()) as Row[];
      const next = response.headers.get(CONTINUATION);
      if (!next) return;
      headers = { ...headers, [CONTINUATION]: next };
    }
  }

  async all<Row>(method: string, path: string, request?: Request): Promise<Row[]> {
    const pages: Row[][] = [];
    for await (const page of this.pages<Row>(method, path, request)) pages.push(page);
    return pages.flat();
  }

  address(): Promise<HubAddress & { limits: HubLimits }> {
    return this.get('/api/hub');
  }

  /** Nothing, if the hub has a certificate that clients trust already. */
  authority(): Promise<string | undefined> {
    return this.request('GET', '/ca.pem').then((response) => response.text(), ignoring('not_found'));
  }
}

/** In Compose, the owner's key may have been replaced since the settings were written. */
function connectionStringIn(settings: Settings): string {
  const given = required(settings, 'connectionString');
  const parts = parseConnectionString(given);
  const key = parts.SharedAccessKeyName === OWNER_POLICY && readOwnerKey(settings.ownerKeyFile);
  return key ? formatConnectionString({ ...parts, SharedAccessKey: key }) : given;
}

export const notRunning = (folder: DataFolder): TidegateError =>
  new TidegateError(
    'hub.unavailable',
    folder.holder ? `Tidegate is still starting on ${folder.root}.` : `Tidegate is not running on ${folder.root}.`,
    folder.holder ? undefined : 'Start it with `tidegate up`, or point to it with --data or TIDEGATE_URL.',
  );

export const ignoring =
  (kind: TidegateError['kind']) =>
  (error: unknown): undefined => {
    if (!(error instanceof TidegateError && error.kind === kind)) throw error;
  };

async function faultOf(response: Response): Promise<TidegateError> {
  const { code, detail, remedy, ...blame } = (await response.json().catch(() => ({}))) as Blame &
    Partial<Pick<TidegateError, 'code' | 'remedy'> & { detail: string }>;
  const message = detail ?? `The hub answered ${response.status} ${response.statusText}.`;
  return new TidegateError(code ?? 'request.invalid', message, remedy, blame);
}
