import type { Withdrawals } from '#core/api';
import type { Sql } from '#platform/postgres';

const DELETED = 'It was deleted after the backup that the hub was restored from.';

/**
 * Withdraws from a restored registry what the hub before had withdrawn. It may be repeated.
 * A device that was deleted is only disabled, since its twin may be what the restore is for.
 */
export async function withdrawFromRegistry(sql: Sql, withdrawals: Withdrawals): Promise<void> {
  const { deviceProofs, disabledDevices, deletedDevices } = withdrawals;
  const proof = `authentication, primary_key, secondary_key, primary_thumbprint, secondary_thumbprint, authorities,
    user_name, password_hash, behind`;
  await sql.rows(
    `UPDATE devices SET version = devices.version + 1, (${proof}) = (${proof.replace(/\w+/g, 'present.$&')})
     FROM json_populate_recordset(NULL::devices, $1) present WHERE devices.id = present.id`,
    [JSON.stringify(deviceProofs.map(({ name, proof }) => ({ id: name, ...proof })))],
  );
  await sql.rows(
    `UPDATE devices SET version = version + 1, status = 'disabled', status_reason = reason, status_updated_at = now()
     FROM json_to_recordset($1) barred (name text, reason text) WHERE id = name`,
    [JSON.stringify([...disabledDevices, ...deletedDevices.map(({ name }) => ({ name, reason: DELETED }))])],
  );
  for (const { name, certificate } of withdrawals.replacedAuthorities)
    await sql.rows('UPDATE certificate_authorities SET certificate = $2 WHERE name = $1', [name, certificate]);
  for (const { name } of withdrawals.removedAuthorities)
    await sql.rows('DELETE FROM certificate_authorities WHERE name = $1', [name]);
}

/** The hub before went on after the backup, and may have made these calls and told of later events. */
export async function resumeRegistry(sql: Sql): Promise<void> {
  await sql.rows('DELETE FROM method_calls');
  // A device has since used these packet ids for other messages.
  await sql.rows('UPDATE device_sessions SET unreleased = NULL WHERE unreleased IS NOT NULL');
  // Readers drop a hub event whose number is not above the last.
  await sql.rows(`SELECT setval('hub_event_sequences', nextval('hub_event_sequences') + 10000000000)`);
}
