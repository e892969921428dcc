import { Inject, Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { CommandView } from '#core/api';
import { itemAt, must, TidegateError, wholeNumber } from '#core/base';
import { CommandSettings, type CommandRequest } from '#core/device-model';
import { bodyView, encodeBody } from '#core/events';
import { identityNotFound, topicFault } from '#devices/registry';
import { Database, type Sql } from '#platform/postgres';
import { Settings } from '#platform/settings';
import { enqueue } from './enqueue.js';
import { lockDevices, pendingOf, settle } from './pending.js';
import { EXPIRED, type Device } from './queue-rules.js';

export const NewCommand = CommandSettings.extend({
  body: z
    .unknown()
    .nonoptional('A command needs a body')
    .describe('A string is sent as its text, any other value as JSON.'),
});
export type NewCommand = z.output<typeof NewCommand>;

export const CommandQuery = z.object({
  limit: wholeNumber(1, 10_000).default(1000),
  messageId: CommandSettings.shape.messageId,
  until: z.iso.datetime({ offset: true }).optional().describe('Only those that were queued before then.'),
});
export type CommandQuery = z.output<typeof CommandQuery>;

const SWEEP_ROWS = 10_000;

/** The senders' side of the devices' queues. */
@Injectable()
export class CommandQueue {
  constructor(
    private readonly database: Database,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  /** The caller is waiting, so a command that cannot be queued is an error, and leaves no trace. */
  send(deviceId: string, { body, ...settings }: NewCommand): Promise<CommandView> {
    return this.database.transaction(async (sql) => {
      const messageId = await this.#enqueueOrRefuse(sql, { deviceId, ...settings, ...encodeBody(body) });
      return itemAt(await views(sql, deviceId, { messageId, limit: 1 }), 0);
    });
  }

  /** The same, for a caller who only needs to know that it is stored. */
  async submit(request: CommandRequest): Promise<void> {
    await this.database.transaction((sql) => this.#enqueueOrRefuse(sql, request));
  }

  /** The latest `limit`, oldest first. */
  async list(deviceId: string, query: CommandQuery): Promise<CommandView[]> {
    await this.#expire(deviceId);
    await this.#endUnreceivable(deviceId);
    const commands = await views(this.database, deviceId, query);
    const isKnown =
      commands.length > 0 || (await this.database.exists('SELECT FROM devices WHERE id = $1', [deviceId]));
    if (!isKnown) throw identityNotFound(deviceId);
    return commands;
  }

  /** Returns how many were pending. */
  purge(deviceId: string): Promise<number> {
    return this.database.transaction(async (sql) => {
      if ((await lockDevices(sql, [deviceId])).devices.size === 0) throw identityNotFound(deviceId);
      const pending = await pendingOf(sql, [deviceId]);
      await settle(
        sql,
        pending.map(({ id }) => ({ id, state: 'purged', reason: null })),
      );
      return pending.length;
    });
  }

  /** Expires what nobody has looked at, and deletes old history. */
  async sweep(): Promise<void> {
    while ((await this.#expire(null)) === SWEEP_ROWS);
    await this.#endUnreceivable(null);
    const forget = () =>
      this.database.rows(
        `DELETE FROM commands WHERE id IN (
           SELECT id FROM commands WHERE settled_at < now() - make_interval(days => $1) LIMIT $2 FOR UPDATE SKIP LOCKED)
         RETURNING id`,
        [this.settings.commandHistoryDays, SWEEP_ROWS],
      );
    while ((await forget()).length === SWEEP_ROWS);
  }

  /** Returns its message id. */
  async #enqueueOrRefuse(sql: Sql, request: CommandRequest): Promise<string> {
    const [command] = await enqueue(sql, [request], null, this.settings);
    if (!command) return must(request.messageId, 'only a repeated message id keeps a single command out');
    const { refusal, reason, messageId } = command;
    if (!refusal) return messageId;
    if (refusal === 'not_found') throw identityNotFound(request.deviceId);
    const blame = refusal === 'invalid' ? { member: 'topic' } : {};
    throw new TidegateError(`command.${refusal}`, must(reason, 'a refusal has a reason'), undefined, blame);
  }

  /** A device's profile may have changed since its commands were queued. */
  async #endUnreceivable(deviceId: string | null): Promise<void> {
    const queued = await this.database.rows<
      Pick<Device, 'topicProfile'> & { id: string; topic: string | null; ids: number[] }
    >(
      `SELECT devices.id, topic_profile AS "topicProfile", topic, array_agg(commands.id) AS ids
       FROM commands JOIN devices ON devices.id = device_id
       WHERE ($1::text IS NULL OR device_id = $1) AND settled_at IS NULL AND state = 'queued' AND topic_profile IS NOT NULL
       GROUP BY devices.id, topic`,
      [deviceId],
    );
    const settlements = queued.flatMap(({ id, topicProfile, topic, ids }) => {
      const reason = topicFault(id, topicProfile, topic);
      return reason ? ids.map((id) => ({ id, state: 'undeliverable' as const, reason })) : [];
    });
    await settle(this.database, settlements);
  }

  async #expire(deviceId: string | null): Promise<number> {
    const expired = await this.database.rows(
      `UPDATE commands SET state = 'expired', reason = $3, settled_at = now() WHERE id IN (
         SELECT id FROM commands
         WHERE ($1::text IS NULL OR device_id = $1) AND settled_at IS NULL AND greatest(expires_at, locked_until) <= now()
         LIMIT $2 FOR UPDATE SKIP LOCKED)
       RETURNING id`,
      [deviceId, SWEEP_ROWS, EXPIRED.reason],
    );
    return expired.length;
  }
}

async function views(sql: Sql, deviceId: string, { messageId, until, limit }: CommandQuery): Promise<CommandView[]> {
  const rows = await sql.rows<CommandView & { body: Buffer; isJson: boolean }>(
    `SELECT message_id AS "messageId", body, is_json AS "isJson", state, reason, key, topic, properties, deliveries,
            (SELECT name FROM consumer_groups WHERE id = group_id) AS "consumerGroup", cause,
            group_id IS NOT NULL AND NOT EXISTS (SELECT FROM consumer_groups WHERE id = group_id) AS "isSenderDeleted",
            created_at AS "createdAt", expires_at AS "expiresAt", settled_at AS "settledAt"
     FROM commands WHERE device_id = $1 AND ($2::text IS NULL OR message_id = $2)
       AND ($4::timestamptz IS NULL OR created_at < $4)
     ORDER BY id DESC LIMIT $3`,
    [deviceId, messageId ?? null, limit, until ?? null],
  );
  return rows.reverse().map(({ messageId, body, isJson, ...rest }) => ({
    messageId,
    ...(isJson ? { body: JSON.parse(body.toString()) as unknown } : bodyView(body)),
    ...rest,
  }));
}
