/** Node's codes for a connection that is refused, reset, closed or timed out, and for a name that does not resolve. */
const NETWORK_CODES = new Set<unknown>([
  'ECONNREFUSED',
  'ECONNRESET',
  'ECONNABORTED',
  'EPIPE',
  'ETIMEDOUT',
  'ESOCKETTIMEDOUT',
  'EHOSTUNREACH',
  'EHOSTDOWN',
  'ENETUNREACH',
  'ENETDOWN',
  'ENETRESET',
  'EADDRNOTAVAIL',
  'ENOTFOUND',
  'EAI_AGAIN',
  'EAI_FAIL',
  'ESERVFAIL',
  'ETIMEOUT',
  'ENOTCONN',
  'ERR_STREAM_DESTROYED',
  'ERR_SOCKET_CLOSED',
  'ERR_SOCKET_CLOSED_BEFORE_CONNECTION',
  'ERR_SOCKET_CONNECTION_TIMEOUT',
  'UND_ERR_SOCKET',
  'UND_ERR_CONNECT_TIMEOUT',
  'UND_ERR_HEADERS_TIMEOUT',
  'UND_ERR_BODY_TIMEOUT',
]);

/** What a call throws when its `AbortSignal` ends it. */
const TIMEOUT_NAMES = new Set<unknown>(['TimeoutError', 'AbortError']);

/** The HTTP statuses of a service that is busy or away. */
const UNAVAILABLE_STATUSES = new Set<unknown>([408, 429, 502, 503, 504]);

/** Also ends a chain of causes that leads back to itself. */
const MAX_CAUSE_DEPTH = 8;

interface Thrown extends Partial<Record<'retryable' | 'code' | 'name' | 'status' | 'statusCode' | 'cause', unknown>> {
  readonly response?: { readonly status?: unknown } | null;
}

/** Whether an error, or one that caused it, is of the kind that says nothing about the event and can pass by itself. */
export function isPassing(error: unknown, depth = 0): boolean {
  if (error === undefined || depth > MAX_CAUSE_DEPTH) return false;
  const { retryable, code, name, status, statusCode, response, cause } = Object(error) as Thrown;
  const causes = error instanceof AggregateError ? [cause, ...(error.errors as unknown[])] : [cause];
  return (
    retryable === true ||
    NETWORK_CODES.has(code) ||
    TIMEOUT_NAMES.has(name) ||
    UNAVAILABLE_STATUSES.has(status ?? statusCode ?? response?.status) ||
    causes.some((inner) => isPassing(inner, depth + 1))
  );
}
