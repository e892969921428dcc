import type { Blame } from '#core/base';
import type { Fault } from '#core/events';
import { jsonOf, parseJson } from './json';

/** The status is 0 if the hub did not answer. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly faults: readonly Fault[] = [],
    readonly blame: Blame = {},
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
    headers: {
      'x-requested-with': 'console',
      ...(isJson && { 'content-type': 'application/json' }),
      ...headers,
      accept: `${headers?.accept ?? 'application/json'}, application/problem+json`,
    },
  }).catch((error) => {
    throw signal?.aborted ? error : new ApiError(0, 'The hub did not answer. Is it running?');
  });
  if (response.ok) return response;
  const problem = (await response.json().catch(() => ({}))) as Problem;
  throw new ApiError(
    response.status,
    wordsOf(problem) ?? `The hub answered ${response.status}.`,
    problem.errors,
    problem,
  );
}

export async function call<Reply = void>(method: string, url: string, options?: Options): Promise<Reply> {
  const text = await (await request(method, url, options)).text();
  return (text ? parseJson(text) : undefined) as Reply;
}

interface Problem extends Blame {
  readonly detail?: string;
  readonly remedy?: string;
  readonly errors?: Fault[];
}

const wordsOf = ({ detail, remedy, errors }: Problem) => detail && [detail, errors ? '' : remedy].join(' ').trim();
