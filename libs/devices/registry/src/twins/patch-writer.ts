// What processors do with twins.
import { Injectable } from '@nestjs/common';
import { TidegateError } from '#core/base';
import { Members } from '#core/device-model';
import { parseJson } from '#core/scanner';
import type { Sql } from '#platform/postgres';
import { countRefusedPatches, EffectWriters, type Commit, type EffectWriter } from '#streams/groups';
import type { Caused, CommandEffect, PatchEffect, ReadTwins } from '#streams/leases';
import { identityNotFound, isClientId } from '../ids.js';
import { changeTwins } from './twin-changes.js';
import { readTwins } from './twin-view.js';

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

/** Applies a checkpoint's patches. One that is refused is counted on the task, and fails nothing. */
@Injectable()
export class PatchWriter implements EffectWriter<PatchEffect> {
  readonly kind = 'patch';
  /** It locks devices, and comes just before the commands. */
  readonly order = 2;

  constructor(writers: EffectWriters) {
    writers.add<PatchEffect>(this);
  }

  async write(patches: readonly PatchEffect[], commit: Commit): Promise<void> {
    const { sql, effectsByKind } = commit;
    // Twins and queues each lock devices in the order of their ids. One after the other, two checkpoints could deadlock.
    const commands = (effectsByKind.get('command') ?? []) as readonly Caused<CommandEffect>[];
    const ids = new Set([...patches.map(({ clientId }) => clientId), ...commands.map(({ deviceId }) => deviceId)]);
    await sql.rows('SELECT FROM devices WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE', [
      [...ids].filter(isClientId),
    ]);

    const refusals: string[] = [];
    for (let at = 0; at < patches.length; at += PATCHES_A_ROUND)
      refusals.push(...(await apply(sql, patches.slice(at, at + PATCHES_A_ROUND))));
    await countRefusedPatches(sql, commit, refusals);
  }
}

/** Returns why each patch that was refused was so. */
async function apply(sql: Sql, patches: readonly PatchEffect[]): Promise<string[]> {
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
