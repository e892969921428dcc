// What processors do with twins.
import { parseJson, plainText, TidegateError } from '#core/base';
import { Members } from '#core/device-model';
import { changeTwins } from './twin-changes.js';
import { identityNotFound, isClientId } from '../ids.js';
import { readTwins } from './twin-view.js';
import type { Sql } from '#platform/postgres';
import type { Checkpoint, DesiredPatch, Lease, ReadTwins } from '#streams/leases';

/** Members that are null take no room in a twin, but the patch goes to the device and to `hub-events` whole. */
const MAX_PATCH_BYTES = 128 * 1024;
/** Beyond what a twin allows, so that the twin's own rule is the one named. */
const MAX_PATCH_DEPTH = 64;
/** Postgres ends a transaction that idles, as it does while patches are merged. */
const PATCHES_A_ROUND = 200;

export const twinReader =
  (sql: Sql): ReadTwins =>
  async (clientIds) => {
    const twins = await readTwins(sql, clientIds.filter(isClientId));
    return clientIds.map((clientId) => twins.get(clientId) ?? null);
  };

/** Comes before the checkpoint's commands. A refused patch is counted on the task, and fails nothing. */
export async function saveDesiredPatches(
  sql: Sql,
  { groupId, task }: Lease,
  { desiredPatches, commands }: Checkpoint,
): Promise<void> {
  if (desiredPatches.length === 0) return;
  // Twins and queues each lock devices in the order of their ids. One after the other, two checkpoints could deadlock.
  const ids = new Set([...desiredPatches.map(({ clientId }) => clientId), ...commands.map(({ deviceId }) => deviceId)]);
  await sql.rows('SELECT FROM devices WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE', [[...ids].filter(isClientId)]);

  const refusals: string[] = [];
  for (let at = 0; at < desiredPatches.length; at += PATCHES_A_ROUND)
    refusals.push(...(await apply(sql, desiredPatches.slice(at, at + PATCHES_A_ROUND))));
  if (refusals.length === 0) return;
  await sql.rows(
    `UPDATE tasks SET refused_patches = refused_patches + $3, patch_refusal = $4, patch_refused_at = now()
     WHERE group_id = $1 AND task = $2`,
    [groupId, task, refusals.length, plainText(refusals.at(-1)!, 2000)],
  );
}

/** Returns why each patch that was refused was so. */
async function apply(sql: Sql, patches: readonly DesiredPatch[]): Promise<string[]> {
  const parsed = patches.map(({ clientId, patch }) => ({ clientId, desired: membersIn(clientId, patch) }));
  const requests = parsed.filter(
    (request): request is { clientId: string; desired: Members } => !(request.desired instanceof TidegateError),
  );
  const outcomes = await changeTwins(sql, requests);
  return parsed.flatMap(({ clientId, desired }) => {
    const outcome = desired instanceof TidegateError ? desired : outcomes.shift();
    if (!(outcome instanceof TidegateError)) return [];
    return outcome.kind === 'not_found' ? outcome.message : `The twin of "${clientId}": ${outcome.message}`;
  });
}

function membersIn(clientId: string, patch: string): Members | TidegateError {
  if (!isClientId(clientId)) return identityNotFound(clientId);
  const bytes = Buffer.from(patch);
  if (bytes.length > MAX_PATCH_BYTES)
    return new TidegateError('twin.invalid', `A patch has ${bytes.length} bytes, and the limit is ${MAX_PATCH_BYTES}.`);
  try {
    const members = Members.safeParse(parseJson(bytes, MAX_PATCH_DEPTH)).data;
    return members ?? new TidegateError('twin.invalid', 'A patch is a JSON object.');
  } catch (error) {
    return error as TidegateError;
  }
}
