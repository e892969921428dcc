import { Injectable } from '@nestjs/common';
import { Database } from '#database';
import { plainText } from '#foundation';

/** Carries the id of a device that has changed, is gone, or has a new connection. */
export const DEVICES_CHANNEL = 'devices';

/** A gateway always holds a Postgres connection under its own name, so its crash shows here at once. */
export const IS_CONNECTED = 'gateway IN (SELECT application_name FROM pg_stat_activity)';

const DISCONNECTS_KEPT = 20;

export type DisconnectCode =
  | 'closed-by-device'
  | 'connection-lost'
  | 'keep-alive'
  | 'replaced'
  | 'unauthorized'
  | 'token-expired'
  | 'protocol'
  | 'foreign-topic'
  | 'too-large'
  | 'hub-unavailable';

export interface Disconnect {
  readonly code: DisconnectCode;
  readonly reason: string;
}

/** The QoS granted to each topic filter. */
export type Subscriptions = Readonly<Record<string, 0 | 1>>;

export interface Session {
  readonly deviceId: string;
  /** Rises with every connection to any gateway, so it settles which of two is the newer. */
  readonly connection: number;
}

export interface ConnectionView {
  readonly connected: boolean;
  readonly subscriptions: Subscriptions;
  /** Newest first. Refused connections are here too. */
  readonly disconnects: readonly (Disconnect & { readonly at: string })[];
}

/** What gateways share about each device's connection. */
@Injectable()
export class DeviceSessions {
  constructor(private readonly database: Database) {}

  /** Makes this the device's connection. `resumed` is what an earlier lasting session subscribed to. */
  async open(deviceId: string, lasting: boolean): Promise<{ session: Session; resumed: Subscriptions | null }> {
    const [row] = await this.database.rows<{ connection: number; subscriptions: Subscriptions | null }>(
      `INSERT INTO device_sessions AS old (device_id, connection, gateway) VALUES ($1, nextval('device_connections'), $2)
       ON CONFLICT (device_id) DO UPDATE SET connection = nextval('device_connections'), gateway = $2, changed_at = now(),
         subscriptions = CASE WHEN $3 THEN old.subscriptions END
       RETURNING connection, subscriptions, pg_notify('${DEVICES_CHANNEL}', device_id)`,
      [deviceId, this.database.instanceId, lasting],
    );
    return { session: { deviceId, connection: row!.connection }, resumed: row!.subscriptions };
  }

  async saveSubscriptions({ deviceId, connection }: Session, subscriptions: Subscriptions): Promise<void> {
    await this.database.rows('UPDATE device_sessions SET subscriptions = $3 WHERE device_id = $1 AND connection = $2', [
      deviceId,
      connection,
      JSON.stringify(subscriptions),
    ]);
  }

  /** A refused connection has no number. A late call never marks a newer connection as closed. */
  async close(deviceId: string, connection: number | null, { code, reason }: Disconnect): Promise<void> {
    await this.database.rows(
      `WITH device AS (SELECT id FROM devices WHERE id = $1 FOR KEY SHARE),
       closed AS (
         UPDATE device_sessions SET gateway = NULL, changed_at = now()
         WHERE device_id = (SELECT id FROM device) AND connection = $2
       ), trimmed AS (
         DELETE FROM device_disconnects WHERE id IN (
           SELECT id FROM device_disconnects WHERE device_id = (SELECT id FROM device) ORDER BY id DESC OFFSET $5)
       )
       INSERT INTO device_disconnects (device_id, code, reason) SELECT id, $3, $4 FROM device`,
      [deviceId, connection, code, plainText(reason, 500), DISCONNECTS_KEPT - 1],
    );
  }

  async describe(deviceId: string): Promise<ConnectionView | undefined> {
    const [view] = await this.database.rows<ConnectionView>(
      `SELECT coalesce(${IS_CONNECTED}, false) AS connected, coalesce(subscriptions, '{}') AS subscriptions,
              (SELECT coalesce(json_agg(json_build_object('at', at, 'code', code, 'reason', reason) ORDER BY id DESC), '[]')
               FROM device_disconnects WHERE device_id = $1) AS disconnects
       FROM devices LEFT JOIN device_sessions ON device_id = id WHERE id = $1`,
      [deviceId],
    );
    return view;
  }
}
