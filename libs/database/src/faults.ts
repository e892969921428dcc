const codeOf = (error: unknown) => String((error as { code?: unknown } | undefined)?.code);

export const isForeignKeyViolation = (error: unknown): boolean => codeOf(error) === '23503';
export const isUniqueViolation = (error: unknown): boolean => codeOf(error) === '23505';

/** Postgres is down, starting, overloaded or cut off, so the same call may succeed later. */
export function isUnreachable(error: unknown): boolean {
  if (/^(08...|53...|57...|25P03|E[A-Z_]+)$/.test(codeOf(error)) && !codeOf(error).startsWith('ERR_')) return true;
  // pg gives its own errors no code.
  return error instanceof Error && /Connection terminated|timeout|not queryable|already released/i.test(error.message);
}
