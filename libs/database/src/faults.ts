const codeOf = (error: unknown) => String((error as { code?: unknown } | undefined)?.code);

export const isForeignKeyViolation = (error: unknown): boolean => codeOf(error) === '23503';
export const isUniqueViolation = (error: unknown): boolean => codeOf(error) === '23505';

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
