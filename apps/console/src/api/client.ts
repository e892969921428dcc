import { HubClient, HubError } from '#core/api';
import { sharedWhileRunning } from '#core/base';
import { jsonOf, parseJson } from './json';

const PATIENCE_MS = 4000;

/** Any status will do, since it shows that the hub still answers. */
const ping = sharedWhileRunning(() => fetch('/health', { signal: AbortSignal.timeout(2 * PATIENCE_MS) }));

/** A read may take long, so it is given up only if the hub answers nothing else either. A change waits for its outcome. */
function send(url: string, request: RequestInit): Promise<Response> {
  if (request.method !== 'GET') return fetch(url, request);
  const hanging = new AbortController();
  const timer = setInterval(() => void ping().catch((error) => hanging.abort(error)), PATIENCE_MS);
  const signal = AbortSignal.any(request.signal ? [hanging.signal, request.signal] : [hanging.signal]);
  return fetch(url, { ...request, signal }).finally(() => clearInterval(timer));
}

export const hub = new HubClient({
  url: '',
  headers: { 'x-requested-with': 'console' },
  send,
  json: { parse: parseJson, stringify: jsonOf },
});

export const isUnauthorized = (error: unknown): boolean => error instanceof HubError && error.status === 401;

/** Asking again would get the same refusal. */
export const isFinal = (error: unknown): boolean =>
  error instanceof HubError && error.status >= 400 && error.status < 500;
