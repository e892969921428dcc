// These locks last until the transaction ends. Unlike locks on rows, they are given in the order of asking.
import type { Sql } from '#platform/postgres';

const lock = (sql: Sql, how: string, what: string, id: number) =>
  sql.value<boolean>(`SELECT ${how}(hashtext('tidegate ${what}'), $1)`, [id]);

/** While it is held, no column is added and no row is moved or deleted. Many may hold it. */
export const lockForWriting = (sql: Sql, id: number) => lock(sql, 'pg_advisory_xact_lock_shared', 'data set', id);
export const lockOutWriters = (sql: Sql, id: number) => lock(sql, 'pg_advisory_xact_lock', 'data set', id);

/** Whoever looks for an earlier copy of an event must see those that others are writing. */
export const lockCopies = (sql: Sql, id: number) => lock(sql, 'pg_advisory_xact_lock', 'copies', id);

export const lockSummaries = (sql: Sql, id: number) => lock(sql, 'pg_advisory_xact_lock', 'summaries', id);
export const tryLockSummaries = (sql: Sql, id: number) => lock(sql, 'pg_try_advisory_xact_lock', 'summaries', id);

/** While a change waits for a table, every reader and writer waits behind it. So it waits briefly, and often. */
export const waitBriefly = (sql: Sql) => sql.rows(`SET LOCAL lock_timeout = '1s'`);
