import { randomInt } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { MoreThan } from 'typeorm';
import { generateKey } from '#credentials';
import { Database, isUniqueViolation, type Sql } from '#database';
import { TidegateError } from '#foundation';
import {
  DeviceEntity,
  etagOf,
  toIdentity,
  type Activity,
  type BulkOperations,
  type Identity,
  type IdentityInput,
} from './device.js';
import { DEVICES_CHANNEL, IS_CONNECTED } from './sessions.js';

export const deviceNotFound = (id: string): TidegateError =>
  new TidegateError('device.not_found', `There is no device "${id}".`, 'See `tidegate device list`.');

@Injectable()
export class DeviceRegistry {
  constructor(private readonly database: Database) {}

  get #rows() {
    return this.database.repository(DeviceEntity);
  }

  async create(id: string, input: IdentityInput): Promise<Identity> {
    const keys = input.authentication?.symmetricKey;
    const device: DeviceEntity = {
      id,
      generationId: `${randomInt(1e8, 1e9)}${randomInt(1e8, 1e9)}`,
      version: 1,
      status: input.status ?? 'enabled',
      statusReason: input.statusReason ?? null,
      statusUpdatedAt: new Date(),
      primaryKey: keys?.primaryKey || generateKey(),
      secondaryKey: keys?.secondaryKey || generateKey(),
    };
    await this.#rows.insert(device).catch((error) => {
      throw isUniqueViolation(error) ? new TidegateError('device.exists', `Device "${id}" exists already.`) : error;
    });
    return toIdentity(device, { connected: false, changedAt: null, pendingCommands: 0 });
  }

  /** What the input leaves out stays as it is. */
  async update(id: string, input: IdentityInput, etag: string): Promise<Identity> {
    const keys = input.authentication?.symmetricKey;
    await this.#change(id, etag, (sql, device) =>
      sql.repository(DeviceEntity).update(id, {
        version: device.version + 1,
        ...(input.status && input.status !== device.status && { status: input.status, statusUpdatedAt: new Date() }),
        ...(input.statusReason !== undefined && { statusReason: input.statusReason }),
        primaryKey: keys?.primaryKey || device.primaryKey,
        secondaryKey: keys?.secondaryKey || device.secondaryKey,
      }),
    );
    return this.get(id);
  }

  async delete(id: string, etag: string): Promise<void> {
    await this.#change(id, etag, (sql) => sql.repository(DeviceEntity).delete(id));
  }

  async get(id: string): Promise<Identity> {
    const [identity] = await this.#identities(await this.#rows.findBy({ id }));
    if (!identity) throw deviceNotFound(id);
    return identity;
  }

  async list(afterId: string, limit: number): Promise<Identity[]> {
    return this.#identities(
      await this.#rows.find({ where: { id: MoreThan(afterId) }, order: { id: 'ASC' }, take: limit }),
    );
  }

  /** Each operation stands alone. Returns those that were refused. */
  async bulk(operations: BulkOperations): Promise<{ deviceId: string; error: TidegateError }[]> {
    const refused = [];
    for (const { id, importMode: mode, etag, eTag, ...input } of operations) {
      const match = mode.endsWith('ifmatchetag') ? (etag ?? eTag ?? '') : '*';
      const isNew = mode === 'create' || (mode.startsWith('createor') && !(await this.#rows.existsBy({ id })));
      try {
        if (mode.startsWith('delete')) await this.delete(id, match);
        else await (isNew ? this.create(id, input) : this.update(id, input, match));
      } catch (error) {
        if (!(error instanceof TidegateError)) throw error;
        refused.push({ deviceId: id, error });
      }
    }
    return refused;
  }

  async statistics(): Promise<Record<'total' | 'enabled' | 'connected', number>> {
    const [counts] = await this.database.rows<Record<'total' | 'enabled' | 'connected', number>>(
      `SELECT count(*) AS total, count(*) FILTER (WHERE status = 'enabled') AS enabled,
              (SELECT count(*) FROM device_sessions WHERE ${IS_CONNECTED}) AS connected
       FROM devices`,
    );
    return counts!;
  }

  async #change(id: string, etag: string, change: (sql: Sql, device: DeviceEntity) => Promise<unknown>): Promise<void> {
    await this.database.transaction(async (sql) => {
      const device = await sql.repository(DeviceEntity).findOne({ where: { id }, lock: { mode: 'for_no_key_update' } });
      if (!device) throw deviceNotFound(id);
      if (etag !== '*' && etag !== etagOf(device)) {
        throw new TidegateError('device.stale', `Device "${id}" has changed since that etag.`, 'Read it again.');
      }
      await change(sql, device);
      await sql.notify(DEVICES_CHANNEL, [id]);
    });
  }

  async #identities(devices: readonly DeviceEntity[]): Promise<Identity[]> {
    const activities = await this.database.rows<Activity>(
      `SELECT coalesce(${IS_CONNECTED}, false) AS connected, changed_at AS "changedAt",
              (SELECT count(*) FROM commands WHERE device_id = wanted.id AND settled_at IS NULL AND expires_at > now())
                AS "pendingCommands"
       FROM unnest($1::text[]) WITH ORDINALITY wanted (id, rank) LEFT JOIN device_sessions ON device_id = wanted.id
       ORDER BY rank`,
      [devices.map(({ id }) => id)],
    );
    return devices.map((device, index) => toIdentity(device, activities[index]!));
  }
}
