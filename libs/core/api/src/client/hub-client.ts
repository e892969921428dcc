import { HubError, ignoring, unreachable, type ProblemDetails } from './errors.js';
import { pathOfRoute, type Address, type Answer, type Route } from './routes.js';

export interface HubConnection {
  /** It is empty in a page that the hub serves itself. */
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
  /** It takes the place of `fetch`. */
  readonly send?: (url: string, request: RequestInit) => Promise<Response>;
  /** It takes the place of `JSON`, where long numbers must keep their digits. */
  readonly json?: { parse(text: string): unknown; stringify(value: unknown): string };
  /** A person is told these if the hub's certificate is not trusted, or if nothing answers. */
  readonly remedies?: Readonly<Record<'ca' | 'url', string>>;
}

export type RequestOf<Called extends Route> = Address<Called> & {
  /** A `Blob` or a form is sent as it is, and anything else as JSON. */
  readonly body?: unknown;
  readonly headers?: Readonly<Record<string, string>>;
  readonly signal?: AbortSignal;
  /** The caller itself reads an answer with this status of failure. */
  readonly expecting?: number;
};

/** Only a route with no placeholder can go without a request. */
export type Arguments<Called extends Route> =
  object extends RequestOf<Called> ? [request?: RequestOf<Called>] : [request: RequestOf<Called>];

type PagedRoute = 'GET /devices' | 'POST /devices/query' | 'GET /api/registry' | 'GET /api/registry/ids';

export const CONTINUATION = 'x-ms-continuation';
const PROBLEM = 'application/problem+json';

export const basicAuthorization = (name: string, key: string): string =>
  `Basic ${btoa(String.fromCharCode(...new TextEncoder().encode(`${name}:${key}`)))}`;

/** The command line, the console and the SDK all call the hub's HTTP API through this. */
export class HubClient {
  readonly url: string;

  constructor(private readonly connection: HubConnection) {
    this.url = connection.url.replace(/\/$/, '');
  }

  async call<Called extends Route>(route: Called, ...request: Arguments<Called>): Promise<Answer<Called>> {
    const text = await (await this.request(route, ...request)).text();
    return (text ? (this.connection.json ?? JSON).parse(text) : undefined) as Answer<Called>;
  }

  async request<Called extends Route>(route: Called, ...[request]: Arguments<Called>): Promise<Response> {
    const { send = fetch, json = JSON } = this.connection;
    const { body, headers, signal, expecting } = request ?? {};
    const isRaw = body === undefined || body instanceof Blob || body instanceof URLSearchParams;
    const response = await send(this.url + pathOfRoute(route, request), {
      method: route.slice(0, route.indexOf(' ')),
      signal,
      body: isRaw ? body : json.stringify(body),
      headers: {
        ...this.connection.headers,
        ...(!isRaw && { 'content-type': 'application/json' }),
        ...headers,
        // Without this, Azure's routes and OData would each fail in a format of their own.
        accept: `${headers?.accept ?? 'application/json'}, ${PROBLEM}`,
      },
    }).catch((error: Error) => Promise.reject(unreachable(this.url, error, this.connection.remedies)));
    if (response.ok || response.status === expecting) return response;
    const isProblem = response.headers.get('content-type')?.startsWith(PROBLEM);
    throw new HubError(response, isProblem ? ((await response.json()) as ProblemDetails) : undefined);
  }

  async *pages<Called extends PagedRoute>(
    route: Called,
    request?: RequestOf<PagedRoute>,
  ): AsyncGenerator<Answer<Called>> {
    for (let headers = request?.headers; ;) {
      const response = await this.request<PagedRoute>(route, { ...request, headers });
      yield (await response.json()) as Answer<Called>;
      const next = response.headers.get(CONTINUATION);
      if (!next) return;
      headers = { ...headers, [CONTINUATION]: next };
    }
  }

  async all<Called extends PagedRoute>(route: Called, request?: RequestOf<PagedRoute>): Promise<Answer<Called>> {
    const pages: unknown[] = [];
    for await (const page of this.pages(route, request)) pages.push(page);
    return pages.flat() as Answer<Called>;
  }

  /** Fetches the CA in PEM. There is none if the hub has a certificate that clients trust already. */
  authority(): Promise<string | undefined> {
    return this.request('GET /ca.pem').then((response) => response.text(), ignoring('not_found'));
  }
}
