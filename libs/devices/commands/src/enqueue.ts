import { randomUUID } from 'node:crypto';
import { getOrAdd, groupBy, plainText } from '#core/base';
import type { CommandRequest } from '#core/device-model';
import { columns, type Sql } from '#platform/postgres';
import { COMMANDS_CHANNEL, epochMs, lockDevices, pendingOf, settle } from './pending.js';
import { admit, type Admitted, type Device, type Inbox, type QueueLimits } from './queue-rules.js';

type Stored = Admitted & { readonly messageId: string };

/** Queues commands inside the caller's transaction. What cannot be queued is stored as undeliverable. */
export async function enqueue(
  sql: Sql,
  requests: readonly CommandRequest[],
  groupId: number | null,
  limits: QueueLimits,
): Promise<Stored[]> {
  // A processor may name any text as the device. This leaves every real id as it is.
  const safeIds = new Map<string, string>();
  const safe = requests.map((request) => {
    const deviceId = getOrAdd(safeIds, request.deviceId, () => plainText(request.deviceId, 128));
    return deviceId === request.deviceId ? request : { ...request, deviceId };
  });
  const byDevice = groupBy(safe, ({ deviceId }) => deviceId);
  const deviceIds = [...byDevice.keys()];

  const { devices, nowMs } = await lockDevices(sql, deviceIds);
  const pending = groupBy(await pendingOf(sql, deviceIds), ({ deviceId }) => deviceId);
  const known = groupBy(await knownMessageIds(sql, safe, devices), ({ deviceId }) => deviceId);
  const lasts = safe.some(({ minGapSeconds }) => minGapSeconds)
    ? await lastOfGroup(sql, groupId, deviceIds)
    : undefined;

  const decisions = [...byDevice].map(([deviceId, own]) => {
    const inbox: Inbox = {
      device: devices.get(deviceId),
      pending: pending.get(deviceId) ?? [],
      knownMessageIds: known.get(deviceId)?.map(({ messageId }) => messageId) ?? [],
      last: lasts?.get(deviceId),
    };
    return admit(inbox, own, limits, nowMs);
  });
  const stored = decisions
    .flatMap(({ admitted }) => admitted)
    .map((command) => ({ ...command, messageId: command.request.messageId ?? randomUUID() }));
  await settle(
    sql,
    decisions.flatMap(({ settled }) => settled),
  );
  if (stored.length > 0) await insert(sql, stored, groupId, devices);
  return stored;
}

async function knownMessageIds(sql: Sql, requests: readonly CommandRequest[], devices: ReadonlyMap<string, Device>) {
  const named = requests.filter(({ messageId }) => messageId !== undefined);
  if (named.length === 0) return [];
  return sql.rows<{ deviceId: string; messageId: string }>(
    `SELECT device_id AS "deviceId", message_id AS "messageId" FROM commands
     WHERE (generation_id, message_id) IN (SELECT * FROM unnest($1::text[], $2::text[]))`,
    columns(named, ({ deviceId, messageId }) => [devices.get(deviceId)?.generationId, messageId]),
  );
}

async function lastOfGroup(sql: Sql, groupId: number | null, deviceIds: readonly string[]) {
  const rows = await sql.rows<{ deviceId: string } & NonNullable<Inbox['last']>>(
    `SELECT wanted.id AS "deviceId", body, topic, ${epochMs('caused_at')} AS "causedAtMs",
            state IN ('undeliverable', 'expired') AND deliveries = 0 AS "failedUnsent"
     FROM unnest($2::text[]) wanted (id),
       LATERAL (SELECT * FROM commands WHERE group_id = $1 AND device_id = wanted.id ORDER BY id DESC LIMIT 1) last`,
    [groupId, deviceIds],
  );
  return new Map(rows.map((row) => [row.deviceId, row]));
}

const NO_BODY = Buffer.alloc(0);

const causeOf = ({ cause, explain, explanation = explain?.(), windowSeconds }: CommandRequest) =>
  cause && JSON.stringify({ ...cause, explanation: explanation && plainText(explanation, 1000), windowSeconds });

async function insert(
  sql: Sql,
  commands: readonly Stored[],
  groupId: number | null,
  devices: ReadonlyMap<string, Device>,
) {
  const values = columns(commands, ({ request, messageId, state, reason, refusal, causedAtMs, expiresAtMs }) => [
    request.deviceId,
    devices.get(request.deviceId)?.generationId,
    messageId,
    request.key,
    refusal === 'too_large' ? NO_BODY : request.body,
    refusal !== 'too_large' && request.isJson,
    JSON.stringify(request.properties ?? {}),
    state,
    reason,
    causeOf(request),
    new Date(causedAtMs),
    new Date(expiresAtMs),
    request.ack,
    request.topic,
  ]);
  await sql.rows(
    `INSERT INTO commands (device_id, generation_id, message_id, key, body, is_json, properties, state, reason, cause,
                           caused_at, expires_at, ack, topic, group_id, settled_at)
     SELECT *, $15::bigint, CASE WHEN state <> 'queued' THEN now() END
     FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::bytea[], $6::boolean[], $7::json[], $8::text[],
                 $9::text[], $10::json[], $11::timestamptz[], $12::timestamptz[], $13::text[], $14::text[])
       AS new (device_id, generation_id, message_id, key, body, is_json, properties, state)`,
    [...values, groupId],
  );
  const waiting = new Set(commands.filter(({ state }) => state === 'queued').map(({ request }) => request.deviceId));
  if (waiting.size > 0) await sql.notify(COMMANDS_CHANNEL, [...waiting]);
}
