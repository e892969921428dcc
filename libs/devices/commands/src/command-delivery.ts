import { Inject, Injectable } from '@nestjs/common';
import { batched, plainText, TidegateError } from '#core/base';
import type { Session } from '#devices/registry';
import { Database } from '#platform/postgres';
import { Settings } from '#platform/settings';
import { COMMANDS_CHANNEL, lockDevices, pendingOf, settle } from './pending.js';
import { nextDelivery } from './queue-rules.js';

export interface Delivery {
  readonly id: number;
  readonly messageId: string;
  readonly body: Buffer;
  readonly isJson: boolean;
  readonly properties: Readonly<Record<string, string>>;
  readonly topic: string | null;
  readonly expiresAt: Date;
  readonly deliveries: number;
  /** Names this one delivery. */
  readonly lock: string;
}

/** Stands in for the connection of a device that polls over HTTP. */
const POLLING = 0;
const LOCK = `id || '-' || deliveries`;

/** The gateways' side of the devices' queues. */
@Injectable()
export class CommandDelivery {
  constructor(
    private readonly database: Database,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  readonly #hasPending = batched(
    (deviceId: string) => deviceId,
    async (deviceIds) => {
      const busy = new Set((await pendingOf(this.database, deviceIds)).map(({ deviceId }) => deviceId));
      return deviceIds.map((deviceId) => busy.has(deviceId));
    },
  );

  /** Locks the next command for this connection, if it is still the device's newest, and says when to look again. */
  async take({ clientId: deviceId, connection }: Session): Promise<{ delivery?: Delivery; againInMs: number }> {
    // Most looks find nothing, and need no lock for that.
    if (!(await this.#hasPending(deviceId))) return { againInMs: Infinity };

    return this.database.transaction(async (sql) => {
      const { nowMs } = await lockDevices(sql, [deviceId]);
      const { next, settled } = nextDelivery(await pendingOf(sql, [deviceId]), connection, this.settings, nowMs);
      await settle(sql, settled);
      if (next.kind !== 'send') return { againInMs: next.kind === 'wait' ? next.ms : Infinity };

      const lockSeconds = this.settings.commandLockSeconds;
      const [delivery] = await sql.rows<Delivery>(
        `UPDATE commands SET state = 'sent', deliveries = deliveries + 1, connection = $2,
                             locked_until = now() + make_interval(secs => $3)
         WHERE id = $1 AND settled_at IS NULL
           AND ($2::bigint = ${POLLING} OR $2 = (SELECT connection FROM device_sessions own WHERE own.device_id = commands.device_id))
         RETURNING id, message_id AS "messageId", body, is_json AS "isJson", properties, topic, expires_at AS "expiresAt",
                   deliveries, ${LOCK} AS lock`,
        [next.id, connection, lockSeconds],
      );
      return { delivery, againInMs: delivery ? lockSeconds * 1000 : 1000 };
    });
  }

  async poll(deviceId: string): Promise<Delivery | undefined> {
    return (await this.take({ clientId: deviceId, connection: POLLING })).delivery;
  }

  /** Ends a poll's lock, if that still holds. */
  async unlock(deviceId: string, lock: string, state: 'completed' | 'rejected' | 'queued'): Promise<void> {
    const unlocked = await this.database.rows(
      `UPDATE commands SET state = $3, locked_until = NULL, settled_at = CASE WHEN $3 <> 'queued' THEN now() END,
                           reason = CASE $3 WHEN 'rejected' THEN 'The device rejected it.' END
       WHERE device_id = $1 AND settled_at IS NULL AND ${LOCK} = $2 AND locked_until > now()
       RETURNING pg_notify('${COMMANDS_CHANNEL}', device_id)`,
      [deviceId, plainText(lock.replaceAll('"', ''), 64), state],
    );
    if (unlocked.length === 0)
      throw new TidegateError(
        'lock.stale',
        'The lock has run out, or the command is settled.',
        'Ask for the next command.',
      );
  }

  giveUp(id: number, state: 'rejected' | 'undeliverable', reason: string): Promise<void> {
    return settle(this.database, [{ id, state, reason: plainText(reason, 500) }]);
  }

  /** It has left, and is not sent again. The device's answer may have come first, and then that stands. */
  async leaveUnconfirmed(id: number, reason: string): Promise<void> {
    await this.database.rows(
      `UPDATE commands SET state = 'unconfirmed', reason = coalesce(CASE state WHEN 'sent' THEN reason END, $2), settled_at = now()
       WHERE id = $1 AND state NOT IN ('completed', 'unconfirmed')`,
      [id, reason],
    );
  }

  /** The device has it, which stands even if its time ran out or another replaced it on the way. */
  async complete(id: number): Promise<void> {
    await this.database.rows(
      `UPDATE commands SET state = 'completed', reason = NULL, settled_at = now() WHERE id = $1`,
      [id],
    );
  }
}
