import { Injectable } from '@nestjs/common';
import { IS_GATEWAY_ALIVE } from '#devices/registry';
import { columns, Database } from '#platform/postgres';
import { NOTIFY_GATEWAY, type ClientName, type StoredWill } from './client-sessions.js';

const AT_ONCE = 100;

export interface DueWill extends ClientName {
  readonly will: StoredWill;
}

/** The wills that no connection is left to send: those with a delay, and those of a gateway that has crashed. */
@Injectable()
export class Wills {
  #absent: readonly string[] = [];

  constructor(private readonly database: Database) {}

  /** A gateway is gone when two looks in a row have missed it. One that fails starts the count again. */
  async closeForAbsentGateways(): Promise<void> {
    const absentBefore = this.#absent;
    this.#absent = [];
    const rows = await this.database.rows<{ gateway: string }>(
      `SELECT DISTINCT gateway FROM mqtt_sessions WHERE NOT ${IS_GATEWAY_ALIVE}`,
    );
    const absent = rows.map(({ gateway }) => gateway);
    const gone = absent.filter((gateway) => absentBefore.includes(gateway));
    if (gone.length > 0) {
      await this.database.rows(
        `UPDATE mqtt_sessions SET gateway = NULL, changed_at = now(),
           will_at = CASE WHEN will IS NOT NULL THEN now() + least(will_delay_seconds, expiry_seconds) * interval '1 s' END
         FROM (SELECT connection AS old, ${NOTIFY_GATEWAY} FROM mqtt_sessions WHERE gateway = ANY($1)) told
         WHERE connection = old`,
        [gone],
      );
    }
    this.#absent = absent;
  }

  /** A client that comes back meanwhile waits for the lock, so its will cannot follow its birth. Returns true if more are due. */
  async sendDue(send: (will: DueWill) => Promise<void>): Promise<boolean> {
    if (!(await this.database.exists('SELECT FROM mqtt_sessions WHERE will_at <= now()'))) return false;
    return this.database.transaction(async (sql) => {
      const due = await sql.rows<DueWill>(
        `SELECT policy, client_id AS "clientId", will FROM mqtt_sessions WHERE will_at <= now()
         ORDER BY will_at LIMIT ${AT_ONCE} FOR NO KEY UPDATE SKIP LOCKED`,
      );
      if (due.length === 0) return false;
      await Promise.all(due.map(send));
      await sql.rows(
        `UPDATE mqtt_sessions SET will = NULL, will_at = NULL
         WHERE (policy, client_id) IN (SELECT * FROM unnest($1::text[], $2::text[]))`,
        columns(due, ({ policy, clientId }) => [policy, clientId]),
      );
      return due.length === AT_ONCE;
    });
  }
}
