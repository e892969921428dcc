import { errorText, TidegateError } from '#core/base';
import { READER_USER } from '#core/credentials';
import { escapeIdentifier, escapeLiteral, lacksPrivilege, type Sql } from '#platform/postgres';

/** Sets up the role for Grafana and other SQL clients. Privileges confine it, since it could undo any setting. */
export async function ensureReaderRole(database: Sql, password: string): Promise<void> {
  try {
    await defineRole(database, password);
  } catch (error) {
    if (!lacksPrivilege(error)) throw error;
    throw new TidegateError(
      'setting.invalid',
      `TIDEGATE_READER_PASSWORD asks for the role ${READER_USER}, which Postgres refuses: ${errorText(error)}.`,
      'Give CREATEROLE to the user of TIDEGATE_DATABASE_URL, or remove the setting.',
    );
  }
}

function defineRole(database: Sql, password: string): Promise<void> {
  return database.transaction(async (sql) => {
    await sql.rows(`SELECT pg_advisory_xact_lock(hashtext('tidegate reader role'))`);
    const found = await sql.row<{ database: string; exists: boolean }>(
      'SELECT current_database() AS database, EXISTS (SELECT FROM pg_roles WHERE rolname = $1)',
      [READER_USER],
    );
    const statements = [
      `${found.exists ? 'ALTER' : 'CREATE'} ROLE ${READER_USER} LOGIN CONNECTION LIMIT 20 PASSWORD ${escapeLiteral(password)}`,
      `ALTER ROLE ${READER_USER} SET search_path = data_sets`,
      `ALTER ROLE ${READER_USER} SET statement_timeout = '60s'`,
      `ALTER ROLE ${READER_USER} SET idle_in_transaction_session_timeout = '60s'`,
      // Compiling a query of many partitions takes longer than running it.
      `ALTER ROLE ${READER_USER} SET jit = off`,
      // Postgres gives these to every role.
      `REVOKE TEMPORARY ON DATABASE ${escapeIdentifier(found.database)} FROM PUBLIC`,
      'REVOKE CREATE ON SCHEMA public FROM PUBLIC',
      `GRANT USAGE ON SCHEMA data_sets TO ${READER_USER}`,
      `GRANT SELECT ON ALL TABLES IN SCHEMA data_sets TO ${READER_USER}`,
      `ALTER DEFAULT PRIVILEGES IN SCHEMA data_sets GRANT SELECT ON TABLES TO ${READER_USER}`,
    ];
    for (const statement of statements) await sql.rows(statement);
  });
}
