import { errorText, TidegateError } from '#core/base';

const codeOf = (error: unknown) => String((error as { code?: unknown } | undefined)?.code);

export const isForeignKeyViolation = (error: unknown): boolean => codeOf(error) === '23503';
export const isUniqueViolation = (error: unknown): boolean => codeOf(error) === '23505';

/** Given to `catch`, it says in the caller's words that a name is taken. */
export const refusingDuplicate =
  (code: TidegateError['code'], message: string, remedy?: string) =>
  (error: unknown): never => {
    throw isUniqueViolation(error) ? new TidegateError(code, message, remedy) : error;
  };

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

export const lacksPrivilege = (error: unknown): boolean => codeOf(error) === '42501';

/** Connection faults, lack of resources, shutdowns, a failing disk, a standby, and a transaction that idled too long. */
const SERVER_CODES = /^(08...|53...|57...|58030|25006|25P03)$/;
/** PgBouncer gives all its errors the code of a connection fault, also those that only a change of settings mends. */
const POOLER_REFUSALS =
  /unsupported startup parameter|no such (database|user)|authentication failed|login rejected|SSL required|does not exist|not allowed/;
const NETWORK_CODES = /^(ECONN[A-Z]+|ETIMEDOUT|EPIPE|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH)$/;
/** pg and TypeORM give their own errors no code. */
const CLIENT_MESSAGES =
  /^(Connection terminated|timeout (exceeded|expired)|Query read timeout)|not queryable|already released/;

/** Postgres is down, starting, overloaded or cut off, so the same call may succeed later. */
export function isUnreachable(error: unknown): boolean {
  if (codeOf(error) === '08P01' && POOLER_REFUSALS.test(errorText(error))) return false;
  if (SERVER_CODES.test(codeOf(error)) || NETWORK_CODES.test(codeOf(error))) return true;
  return error instanceof Error && CLIENT_MESSAGES.test(error.message);
}

/** Postgres has refused a statement, or could not be asked. */
export const isDatabaseError = (error: unknown): boolean => /^[0-9A-Z]{5}$/.test(codeOf(error)) || isUnreachable(error);

/** Sorts an error for a service's start, which waits for what is unavailable, and ends on anything else. */
export function startError(error: unknown): TidegateError {
  const code = isUnreachable(error) || isLockRefused(error) ? 'database.unavailable' : 'database.invalid';
  return new TidegateError(code, `Cannot use the Postgres of TIDEGATE_DATABASE_URL: ${errorText(error)}.`);
}
