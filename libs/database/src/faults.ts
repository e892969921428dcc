const codeOf = (error: unknown) => String((error as { code?: unknown } | undefined)?.code);

export const isForeignKeyViolation = (error: unknown): boolean => codeOf(error) === '23503';
export const isUniqueViolation = (error: unknown): boolean => codeOf(error) === '23505';

export const isMissingTable = (error: unknown): boolean => codeOf(error) === '42P01';
export const hasDependents = (error: unknown): boolean => codeOf(error) === '2BP01';
/** The wait for a lock ran out, or was ended to break a deadlock. */
export const isLockRefused = (error: unknown): boolean => ['55P03', '40P01'].includes(codeOf(error));
/** A value could not be computed, such as a division by zero, or the statement is too complex. */
export const isBadValue = (error: unknown): boolean => /^(22|54)...$/.test(codeOf(error));

/** A `statement_timeout` ran out. */
export const isCancelled = (error: unknown): boolean => codeOf(error) === '57014';

/** pg's `query_timeout` ran out. */
export const isUnanswered = (error: unknown): boolean => (error as Error).message === 'Query read timeout';

/** Connection faults, lack of resources, shutdowns and cancellations, and a transaction that idled too long. */
const SERVER_CODES = /^(08...|53...|57...|25P03)$/;
const NETWORK_CODES = /^(ECONN[A-Z]+|ETIMEDOUT|EPIPE|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH)$/;
/** pg and TypeORM give their own errors no code. */
const CLIENT_MESSAGES =
  /^(Connection terminated|timeout (exceeded|expired)|Query read timeout)|not queryable|already released/;

/** Postgres is down, starting, overloaded or cut off, so the same call may succeed later. */
export function isUnreachable(error: unknown): boolean {
  if (SERVER_CODES.test(codeOf(error)) || NETWORK_CODES.test(codeOf(error))) return true;
  return error instanceof Error && CLIENT_MESSAGES.test(error.message);
}
