import { HubClient, HubError } from '#core/api';
import { jsonOf, parseJson } from './json';

export const hub = new HubClient({
  url: '',
  headers: { 'x-requested-with': 'console' },
  json: { parse: parseJson, stringify: jsonOf },
});

export const isUnauthorized = (error: unknown): boolean => error instanceof HubError && error.status === 401;

/** Asking again would get the same refusal. */
export const isFinal = (error: unknown): boolean =>
  error instanceof HubError && error.status >= 400 && error.status < 500;
