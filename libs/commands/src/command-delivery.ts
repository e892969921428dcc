import { Inject, Injectable } from '@nestjs/common';
import { Database } from '#database';
import type { Session } from '#devices';
import { Settings } from '#settings';
import { lockDevices, pendingOf, settle } from './pending.js';
import { nextDelivery } from './queue-rules.js';

export interface Delivery {
  readonly id: number;
  readonly messageId: string;
  readonly body: Buffer;
  readonly isJson: boolean;
  readonly properties: Readonly<Record<string, string>>;
  readonly expiresAt: Date;
}

/** The gateways' side of the devices' queues. */
@Injectable()
export class CommandDelivery {
  constructor(
    private readonly database: Database,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  /** Locks the next command for this connection, if it is still the device's newest, and says when to look again. */
  async take({ deviceId, connection }: Session): Promise<{ delivery?: Delivery; againInMs: number }> {
    // Most looks find nothing, and need no lock for that.
    if ((await pendingOf(this.database, [deviceId])).length === 0) return { againInMs: Infinity };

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
           AND EXISTS (SELECT FROM device_sessions own WHERE own.device_id = commands.device_id AND own.connection = $2)
         RETURNING id, message_id AS "messageId", body, is_json AS "isJson", properties, expires_at AS "expiresAt"`,
        [next.id, connection, lockSeconds],
      );
      return { delivery, againInMs: delivery ? lockSeconds * 1000 : 1000 };
    });
  }

  /** The device has it, which stands even if its time ran out or another replaced it on the way. */
  async complete(id: number): Promise<void> {
    await this.database.rows(
      `UPDATE commands SET state = 'completed', reason = NULL, settled_at = now() WHERE id = $1`,
      [id],
    );
  }
}
