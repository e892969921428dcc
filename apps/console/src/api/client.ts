import type { Fault } from '#core/events';
import { jsonOf, parseJson } from './json';

/** The status is 0 if the hub did not answer. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly faults: readonly Fault[] = [],
  ) {
    super(message);
  }
}

interface Options {
  /** Sent as JSON, unless it is a `Blob`. */
  readonly body?: unknown;
  readonly headers?: Record<string, string>;
  readonly signal?: AbortSignal;
}

export async function request(method: string, url: string, { body, headers, signal }: Options = {}): Promise<Response> {
  const isJson = body !== undefined && !(body instanceof Blob);
  const response = await fetch(url, {
    method,
    signal,
    body: isJson ? jsonOf(body) : body,
    headers: { 'x-requested-with': 'console', ...(isJson && { 'content-type': 'application/json' }), ...headers },
  }).catch((error) => {
    throw signal?.aborted ? error : new ApiError(0, 'The hub did not answer. Is it running?');
  });
  if (response.ok) return response;
  const problem = (await response.json().catch(() => ({}))) as Problem;
  throw new ApiError(response.status, wordsOf(problem) ?? `The hub answered ${response.status}.`, problem.errors);
}

export async function call<Reply = void>(method: string, url: string, options?: Options): Promise<Reply> {
  const text = await (await request(method, url, options)).text();
  return (text ? parseJson(text) : undefined) as Reply;
}

/** The hub's own routes, OData's and Azure's each fail in their own way. */
interface Problem {
  readonly detail?: string;
  readonly remedy?: string;
  readonly errors?: Fault[];
  readonly error?: { readonly message: string };
  readonly Message?: string;
}

function wordsOf({ detail, remedy, errors, error, Message }: Problem): string | undefined {
  if (Message?.startsWith('{')) return (JSON.parse(Message) as { message: string }).message;
  // A remedy that names a command or a member of the answer is for other clients.
  const advice = errors || remedy?.includes('`tidegate') ? undefined : remedy;
  return detail
    ? [detail, advice].join(' ').trim()
    : (error?.message ?? Message?.replace(/^ErrorCode:\w+;| See `tidegate.*/g, ''));
}
