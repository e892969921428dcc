import type { Withdrawals } from '#clients/local-stack';
import { StoredKeys } from '#platform/access';
import type { Sql } from '#platform/postgres';

const DELETED = 'It was deleted after the backup that the hub was restored from.';

/** Withdraws from the restored tables what the hub before had withdrawn. It may be repeated. */
export async function withdraw(sql: Sql, withdrawals: Withdrawals): Promise<void> {
  await fromPolicies(sql, withdrawals);
  await fromDevices(sql, withdrawals);
  for (const { name, certificate } of withdrawals.replacedAuthorities)
    await sql.rows('UPDATE certificate_authorities SET certificate = $2 WHERE name = $1', [name, certificate]);
  for (const { name } of withdrawals.removedAuthorities)
    await sql.rows('DELETE FROM certificate_authorities WHERE name = $1', [name]);
}

async function fromPolicies(sql: Sql, { policyKeys, permissions, deletedPolicies }: Withdrawals): Promise<void> {
  for (const { name, replacedKeys, ...keys } of policyKeys) {
    await sql.rows('UPDATE policies SET replaced_keys = replaced_keys || $2 WHERE name = $1', [name, replacedKeys]);
    await (await StoredKeys.lock(sql, name))?.replace(keys);
  }
  for (const policy of permissions)
    await sql.rows('UPDATE policies SET permissions = $2 WHERE name = $1', [policy.name, policy.permissions]);
  for (const { name } of deletedPolicies) await sql.rows('DELETE FROM policies WHERE name = $1', [name]);
}

/** One that was deleted is only disabled, since its twin may be what the restore is for. */
async function fromDevices(sql: Sql, { deviceProofs, disabledDevices, deletedDevices }: Withdrawals): Promise<void> {
  const proof = 'authentication, primary_key, secondary_key, primary_thumbprint, secondary_thumbprint, authorities';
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
}
