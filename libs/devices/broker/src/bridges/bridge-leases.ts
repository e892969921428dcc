import { Injectable } from '@nestjs/common';
import type { BridgeView, NewBridge } from '#core/api';
import { plainText } from '#core/base';
import { IS_GATEWAY_ALIVE } from '#devices/registry';
import { Database, type Sql } from '#platform/postgres';

export const BRIDGES_CHANNEL = 'bridges';

/** This is the id of a bridge's session in this hub. */
export const clientIdOfBridge = (name: string): string => `bridge/${name}`;

export interface HeldBridge {
  readonly name: string;
  readonly terms: Omit<NewBridge, 'name'>;
  /** It is new with each change, and with each change of its gateway. */
  readonly revision: string;
  /** This is its id at the other broker. */
  readonly clientId: string;
  /** These are the filters that its session there has. */
  readonly subscribed: readonly string[];
}

export async function bridgeViews(sql: Sql): Promise<BridgeView[]> {
  const rows = await sql.rows<Pick<HeldBridge, 'name' | 'terms'> & Pick<BridgeView, 'connected' | 'problem'>>(
    `SELECT name, terms, (is_connected AND ${IS_GATEWAY_ALIVE}) IS TRUE AS connected,
            CASE WHEN NOT ${IS_GATEWAY_ALIVE} THEN 'The gateway that ran it is gone.' ELSE problem END AS problem
     FROM bridges ORDER BY name`,
  );
  return rows.map(({ name, terms, ...status }) => ({ name, ...terms, ...status }));
}

/** One gateway runs each bridge, for as long as that gateway lives. */
@Injectable()
export class BridgeLeases {
  constructor(private readonly database: Database) {}

  /** Takes those that nobody runs, and gives all that are this gateway's. */
  claim(): Promise<HeldBridge[]> {
    return this.database.rows(
      `WITH claimed AS (
         UPDATE bridges SET gateway = $1, revision = DEFAULT, is_connected = false
         WHERE (${IS_GATEWAY_ALIVE}) IS NOT TRUE RETURNING *
       )
       SELECT name, terms, revision, client_id AS "clientId", subscribed
       FROM (TABLE claimed UNION ALL SELECT * FROM bridges WHERE gateway = $1) held`,
      [this.database.instanceId],
    );
  }

  async report(name: string, isConnected: boolean, problem: string | null): Promise<void> {
    await this.database.rows('UPDATE bridges SET is_connected = $3, problem = $4 WHERE name = $1 AND gateway = $2', [
      name,
      this.database.instanceId,
      isConnected,
      problem && plainText(problem, 500),
    ]);
  }

  async noteSubscribed(name: string, filters: readonly string[]): Promise<void> {
    const values = [name, this.database.instanceId, filters];
    await this.database.rows('UPDATE bridges SET subscribed = $3 WHERE name = $1 AND gateway = $2', values);
  }
}
