import { Injectable } from '@nestjs/common';
import { And, ILike, IsNull, MoreThan, type FindOptionsWhere } from 'typeorm';
import { z } from 'zod';
import { partsOf, type Identity, type IdentityInput } from '#core/api';
import { itemAt, parseInput, plainText, TidegateError, wholeNumber } from '#core/base';
import { Database, isUniqueViolation } from '#platform/postgres';
import { toExported, type ExportedIdentity } from './exported.js';
import { DeviceEntity, toIdentity, type Activity } from './identity.js';
import { identityNotFound, isClientId } from './ids.js';
import type { Operation } from './operation.js';
import { applyOperations } from './registry-changes.js';
import { IS_CONNECTED } from './sessions.js';
import { PENDING_COMMANDS, readTwins } from './twins/twin-view.js';

export const DeviceQuery = z.object({
  top: wholeNumber(1, 1000).default(1000),
  search: z.string().max(128).optional().describe('Part of the id, in any letter case.'),
});
export type DeviceQuery = z.output<typeof DeviceQuery>;

export interface Page<Row> {
  readonly rows: readonly Row[];
  /** The last page has none. */
  readonly continuation: string | undefined;
}

/** Twins can be large, so a page is shorter than one of identities alone. */
const EXPORT_PAGE_ROWS = 250;

const LastId = z.string().refine(isClientId, 'Expected the header of the page before').optional();
const after = (continuation: string | undefined) =>
  MoreThan(parseInput(LastId, continuation, 'x-ms-continuation') ?? '');

@Injectable()
export class DeviceRegistry {
  constructor(private readonly database: Database) {}

  get #rows() {
    return this.database.repository(DeviceEntity);
  }

  /** Creates it or, with an etag, updates it. */
  async put(clientId: string, input: IdentityInput, etag: string | undefined): Promise<Identity> {
    for (const [member, id] of Object.entries(partsOf(clientId))) {
      const named = input[member as 'deviceId' | 'moduleId'];
      if (named && named !== id)
        throw new TidegateError('device.invalid', `The body has the ${member} "${named}", and the path "${id ?? ''}".`);
    }
    await this.apply({ clientId, verb: etag ? 'update' : 'create', etag, input });
    return this.get(clientId);
  }

  async apply(operation: Operation): Promise<void> {
    const [refusal] = await this.applyAll([operation]);
    if (refusal) throw refusal.error;
  }

  /** In order, and each stands alone. Returns those that were refused. */
  async applyAll(operations: readonly Operation[]): Promise<{ clientId: string; error: TidegateError }[]> {
    const refusals = [];
    for (const run of withoutRepeats(operations)) {
      const attempt = () => this.database.transaction((sql) => applyOperations(sql, run));
      // Another request has created one of them meanwhile, and the second try sees it.
      const refused = await attempt().catch((error: Error) =>
        isUniqueViolation(error) ? attempt() : Promise.reject(error),
      );
      refusals.push(...[...refused].map(([clientId, error]) => ({ clientId, error })));
    }
    return refusals;
  }

  async get(clientId: string): Promise<Identity> {
    const [identity] = await this.#identities(await this.#rows.findBy({ id: clientId }));
    if (!identity) throw identityNotFound(clientId);
    return identity;
  }

  async page({ top, search = '' }: DeviceQuery, continuation: string | undefined): Promise<Page<Identity>> {
    const pattern = `%${plainText(search).replace(/[\\%_]/g, '\\$&')}%`;
    const { rows, ...rest } = await this.#page(
      { id: And(after(continuation), ILike(pattern)), parentId: IsNull() },
      top,
    );
    return { rows: await this.#identities(rows), ...rest };
  }

  /** The page has modules, keys and twins. A device comes before its modules. */
  async exportPage(continuation: string | undefined): Promise<Page<ExportedIdentity>> {
    const { rows, ...rest } = await this.#page({ id: after(continuation) }, EXPORT_PAGE_ROWS);
    const ids = rows.map(({ id }) => id);
    const twins = await readTwins(this.database, ids);
    const exported = (await this.#identities(rows)).flatMap((identity, index) => {
      // It has none if it was deleted meanwhile.
      const twin = twins.get(itemAt(ids, index));
      return twin ? toExported(identity, twin) : [];
    });
    return { rows: exported, ...rest };
  }

  async modulesOf(deviceId: string): Promise<Identity[]> {
    if (!(await this.#rows.existsBy({ id: deviceId }))) throw identityNotFound(deviceId);
    return this.#identities(await this.#rows.find({ where: { parentId: deviceId }, order: { id: 'ASC' } }));
  }

  statistics(): Promise<Record<'total' | 'enabled' | 'connected', number>> {
    return this.database.row(
      `SELECT count(*) AS total, count(*) FILTER (WHERE status = 'enabled') AS enabled,
              (SELECT count(*) FROM device_sessions WHERE ${IS_CONNECTED} AND device_id NOT LIKE '%/%') AS connected
       FROM devices WHERE parent_id IS NULL`,
    );
  }

  /** One row more shows whether another page follows. */
  async #page(where: FindOptionsWhere<DeviceEntity>, size: number): Promise<Page<DeviceEntity>> {
    const rows = await this.#rows.find({ where, order: { id: 'ASC' }, take: size + 1 });
    return { rows: rows.slice(0, size), continuation: rows.length > size ? itemAt(rows, size - 1).id : undefined };
  }

  async #identities(devices: readonly DeviceEntity[]): Promise<Identity[]> {
    const activities = await this.database.rows<Activity>(
      `SELECT coalesce(${IS_CONNECTED}, false) AS connected, changed_at AS "changedAt", ${PENDING_COMMANDS} AS "pendingCommands"
       FROM unnest($1::text[]) WITH ORDINALITY devices (id, rank) LEFT JOIN device_sessions ON device_id = devices.id
       ORDER BY rank`,
      [devices.map(({ id }) => id)],
    );
    return devices.map((device, index) => toIdentity(device, itemAt(activities, index)));
  }
}

/** Runs in which no identity is named twice. */
function* withoutRepeats(operations: readonly Operation[]): Generator<Operation[]> {
  const run = new Map<string, Operation>();
  for (const operation of operations) {
    if (run.has(operation.clientId)) {
      yield [...run.values()];
      run.clear();
    }
    run.set(operation.clientId, operation);
  }
  yield [...run.values()];
}
