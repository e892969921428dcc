import { Injectable } from '@nestjs/common';
import { IS_GATEWAY_ALIVE } from '#devices/registry';
import { Database } from '#platform/postgres';
import { IS_KEPT } from './client-sessions.js';

export interface ShareName {
  readonly policy: string;
  /** This is the whole of `$share/GROUP/FILTER`. */
  readonly filter: string;
}

export interface ShareLease extends ShareName {
  readonly connection: number;
  readonly positions: readonly number[];
}

const HAS_MEMBERS = `EXISTS (
  SELECT FROM mqtt_subscriptions member JOIN mqtt_sessions USING (policy, client_id)
  WHERE member.policy = mqtt_shares.policy AND member.filter = mqtt_shares.filter AND member.filter LIKE '$share/%'
    AND ${IS_KEPT})`;

/** Each shared subscription has one place in the log. One gateway at a time reads from there, for its own members. */
@Injectable()
export class Shares {
  constructor(private readonly database: Database) {}

  /** Comes before a member's subscription is stored. A group that has no member begins at `ends`. */
  async ensure({ policy, filter }: ShareName, ends: readonly number[]): Promise<void> {
    await this.database.rows(
      `INSERT INTO mqtt_shares (policy, filter, connection, positions) VALUES ($1, $2, 0, $3)
       ON CONFLICT (policy, filter) DO UPDATE SET connection = 0, gateway = NULL, positions = $3, begun_at = now()
       WHERE NOT ${HAS_MEMBERS}`,
      [policy, filter, ends],
    );
  }

  /** Gives nothing while another gateway has it. */
  async claim({ policy, filter }: ShareName): Promise<ShareLease | undefined> {
    const [lease] = await this.database.rows<ShareLease>(
      `UPDATE mqtt_shares SET gateway = $3, connection = nextval('device_connections')
       WHERE policy = $1 AND filter = $2 AND (gateway = $3 OR (${IS_GATEWAY_ALIVE}) IS NOT TRUE)
       RETURNING policy, filter, connection, to_json(positions) AS positions`,
      [policy, filter, this.database.instanceId],
    );
    return lease;
  }

  /** Returns false if the lease has ended. */
  async save({ policy, filter, connection, positions }: ShareLease, { releases = false } = {}): Promise<boolean> {
    const saved = await this.database.rows(
      `UPDATE mqtt_shares SET positions = $4, gateway = CASE WHEN NOT $5 THEN gateway END
       WHERE policy = $1 AND filter = $2 AND connection = $3 RETURNING policy`,
      [policy, filter, connection, positions, releases],
    );
    return saved.length > 0;
  }

  async sweep(): Promise<void> {
    await this.database.rows(
      `DELETE FROM mqtt_shares WHERE gateway IS NULL AND begun_at < now() - interval '1 minute' AND NOT ${HAS_MEMBERS}`,
    );
  }
}
