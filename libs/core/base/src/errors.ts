import { inspect } from 'node:util';

/** What went wrong, in terms that each edge maps to an HTTP status, an MQTT code or an exit status. */
export type ErrorKind =
  | 'invalid'
  | 'unauthorized'
  | 'forbidden'
  | 'not_found'
  | 'exists'
  | 'conflict'
  | 'stale'
  | 'too_large'
  | 'unsupported'
  | 'full'
  | 'unimplemented'
  | 'bad_answer'
  | 'unavailable'
  | 'timeout';

/** An expected fault. Programs read `code`; people read `message` and `remedy`. */
export class TidegateError extends Error {
  override readonly name = 'TidegateError';
  readonly kind: ErrorKind;

  constructor(
    readonly code: `${string}.${ErrorKind}`,
    message: string,
    readonly remedy?: string,
  ) {
    super(message);
    this.kind = code.slice(code.lastIndexOf('.') + 1) as ErrorKind;
  }
}

/** For stored data whose version this release does not know. */
export const newerFormat = (what: string, format: unknown): TidegateError =>
  new TidegateError(
    'format.conflict',
    `${what} has format ${String(format)}, which a newer release wrote.`,
    'Use that release, or a later one.',
  );

/** One line for a person, from anything that can be thrown. */
export function errorText(error: unknown): string {
  if (error instanceof TidegateError) return [error.message, error.remedy].filter(Boolean).join(' ');
  const text = ownText(error);
  const cause = error instanceof Error && error.cause !== undefined ? ownText(error.cause) : '';
  return text.includes(cause) ? text : `${text}: ${cause}`;
}

function ownText(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return error.errors.map(ownText).join('; ');
  if (error instanceof Error) return error.message || error.name;
  return typeof error === 'string' ? error : inspect(error, { breakLength: Infinity });
}

/** The value, which an invariant says is there. */
export function must<Value>(value: Value | null | undefined, invariant: string): Value {
  if (value === undefined || value === null) throw new Error(`An invariant is broken: ${invariant}.`);
  return value;
}
