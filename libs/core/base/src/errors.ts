/** This is what went wrong, in terms that each edge maps to an HTTP status, an MQTT code or an exit status. */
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

/** This says what is at fault, so that each client can word a remedy in its own terms, such as a flag. */
export interface Blame {
  /** This is the member of the request that is wrong or missing, as a dotted path. */
  readonly member?: string;
  /** This is the name that the error is about, such as that of a missing stream. */
  readonly subject?: string;
  /** This input does not fit its schema. A fault of the whole input has an empty member. */
  readonly faults?: readonly { readonly member: string; readonly message: string }[];
}

/** This is an expected fault. Programs read `code` and `blame`; people read `message` and `remedy`. */
export class TidegateError extends Error {
  override readonly name = 'TidegateError';
  readonly kind: ErrorKind;

  constructor(
    readonly code: `${string}.${ErrorKind}`,
    message: string,
    readonly remedy?: string,
    readonly blame: Blame = {},
  ) {
    super(message);
    this.kind = code.slice(code.lastIndexOf('.') + 1) as ErrorKind;
  }
}

/** Gives the error for stored data whose version this release does not know. */
export const newerFormat = (what: string, format: unknown): TidegateError =>
  new TidegateError(
    'format.conflict',
    `${what} has format ${String(format)}, which a newer release wrote.`,
    'Use that release, or a later one.',
  );

/** The message about a query ends in an excerpt, so its remedy goes before that. */
export function withRemedy({ code, message }: { code: string; message: string }, remedy: string | undefined): string {
  if (!remedy) return message;
  return code === 'query.invalid' ? message.replace(/$/m, () => ` ${remedy}`) : `${message} ${remedy}`;
}

/** Gives one line for a person, from anything that can be thrown. */
export function errorText(error: unknown): string {
  if (error instanceof TidegateError) return withRemedy(error, error.remedy);
  const text = ownText(error);
  const cause = error instanceof Error && error.cause !== undefined ? ownText(error.cause) : '';
  return text.includes(cause) ? text : `${text}: ${cause}`;
}

function ownText(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return error.errors.map(ownText).join('; ');
  if (error instanceof Error) return error.message || error.name;
  if (typeof error === 'string') return error;
  // The console loads this file too, and a browser has no module of Node's.
  return globalThis.process?.getBuiltinModule('node:util').inspect(error, { breakLength: Infinity }) ?? String(error);
}

/** Gives the value, which an invariant says is there. */
export function must<Value>(value: Value | null | undefined, invariant: string): Value {
  if (value === undefined || value === null) throw new Error(`An invariant is broken: ${invariant}.`);
  return value;
}
