import { Injectable } from '@nestjs/common';
import { authenticationOf, DEVICE, PROFILE, type Device, type TopicProfile } from '#core/api';
import { isJsonObject, TidegateError, type JsonObject } from '#core/base';
import { hashOfPassword } from '#core/credentials';
import { isUniqueViolation, type Sql } from '#platform/postgres';
import { assertBothKeysChange, BusyError, type BulkStore, type Stored, type Write } from '#platform/resources';
import type { Operation } from './operation.js';
import { applyOperations } from './registry-changes.js';

const OPERATIONS_AT_ONCE = 1000;
const USES_SHOWN = 100;

type Row = Omit<Device, 'profile' | 'topic'> & { readonly topicProfile: TopicProfile | null };

/** Devices and modules, as a hub file has them. A module is named `DEVICE/MODULE`. */
@Injectable()
export class DeviceStore implements BulkStore<typeof DEVICE> {
  readonly kind = DEVICE;

  async read(sql: Sql): Promise<Stored<Device>[]> {
    const rows = await sql.rows<Row>(
      `SELECT id, status, status_reason AS "statusReason", primary_key AS key, secondary_key AS "secondaryKey",
              primary_thumbprint AS thumbprint, secondary_thumbprint AS "secondaryThumbprint",
              nullif(authentication = 'certificateAuthority', false) AS "caSigned",
              CASE WHEN cardinality(authorities) = 1 THEN authorities[1] END AS authority,
              user_name AS "userName", password_hash AS password, behind AS gateway,
              topic_profile AS "topicProfile", tags, desired - '$version' - '$metadata' AS desired
       FROM devices JOIN twins ON twins.device_id = devices.id ORDER BY id`,
    );
    return rows.map(({ topicProfile, ...row }) => {
      const { topic, named, ...profile } = topicProfile ?? {};
      return { name: row.id, resource: withoutNulls({ ...row, profile: topicProfile && profile, topic }) };
    });
  }

  usesOf(sql: Sql, kind: string) {
    const [how, targets] =
      kind === PROFILE.name ? ['has', `ARRAY[topic_profile->>'name']`] : ['is signed by', 'authorities'];
    return sql.rows<Record<'kind' | 'name' | 'how' | 'target', string>>(
      `SELECT 'device' AS kind, id AS name, $1::text AS how, target
       FROM (SELECT id, target, row_number() OVER (PARTITION BY target ORDER BY id) AS rank
             FROM devices, unnest(${targets}) target WHERE target IS NOT NULL) used
       WHERE rank <= ${USES_SHOWN}`,
      [how],
    );
  }

  async resolve(sql: Sql, wanted: Device, before: Device | undefined): Promise<Device> {
    assertBothKeysChange(['key', 'secondaryKey'], wanted, before);
    if (!wanted.password) return wanted;
    // Hashing a long list must not make Postgres take the transaction for abandoned.
    await sql.rows('SELECT');
    return { ...wanted, password: await hashOfPassword(wanted.password, before?.password) };
  }

  /** A twin stores no null, and giving one thumbprint removes the other. */
  comparable(device: Device): JsonObject {
    const { thumbprint = null, secondaryThumbprint = null, tags, desired } = device;
    const thumbprints = (thumbprint ?? secondaryThumbprint) && { thumbprint, secondaryThumbprint };
    return { ...device, ...thumbprints, tags: withoutNulls(tags), desired: withoutNulls(desired) };
  }

  async writeAll(sql: Sql, writes: readonly Write<Device>[]): Promise<Map<string, TidegateError>> {
    const refusals = new Map<string, TidegateError>();
    for (let start = 0; start < writes.length; start += OPERATIONS_AT_ONCE) {
      const operations = writes.slice(start, start + OPERATIONS_AT_ONCE).map(operationFor);
      const refused = await applyOperations(sql, operations).catch((error: unknown) => {
        throw isUniqueViolation(error)
          ? new BusyError('device.conflict', 'Others are creating the same devices.', 'Try again.')
          : error;
      });
      for (const [clientId, error] of refused) refusals.set(clientId, error);
    }
    return refusals;
  }
}

function operationFor(write: Write<Device>): Operation {
  if (write.action === 'delete') return { clientId: write.name, verb: 'delete' };
  const { status, statusReason, authority, userName, password, gateway, profile, topic } = write.resource;
  // A part of the twin that stays is not written, so that the device hears of no change.
  const parts = (['tags', 'desired'] as const).filter(
    (part) => write.resource[part] && (write.action === 'create' || write.changed.includes(part)),
  );
  return {
    clientId: write.name,
    verb: 'createOrUpdate',
    input: {
      status,
      statusReason,
      authority,
      userName,
      password,
      gateway,
      authentication: authenticationOf(write.resource),
      topicProfile: profile ? { ...profile, topic } : null,
    },
    twin:
      parts.length > 0
        ? { ...Object.fromEntries(parts.map((part) => [part, write.resource[part]])), replaces: true }
        : undefined,
  };
}

function withoutNulls<Value>(value: unknown): Value {
  if (!isJsonObject(value)) return value as Value;
  const members = Object.entries(value).filter(([, member]) => member !== null);
  return Object.fromEntries(members.map(([name, member]) => [name, withoutNulls(member)])) as Value;
}
