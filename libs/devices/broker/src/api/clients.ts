import { Injectable } from '@nestjs/common';
import type { ClientView } from '#core/api';
import { TidegateError } from '#core/base';
import { IS_GATEWAY_ALIVE } from '#devices/registry';
import { Database } from '#platform/postgres';
import { EXPIRES_AT, IS_KEPT, NOTIFY_GATEWAY, type ClientName } from '../sessions/client-sessions.js';

const SUBSCRIPTIONS_SHOWN = 100;

/** The clients' sessions, as people see them. */
@Injectable()
export class ClientList {
  constructor(private readonly database: Database) {}

  list(policy: string | undefined, limit: number): Promise<ClientView[]> {
    return this.database.rows(
      `SELECT policy, client_id AS "clientId", (${IS_GATEWAY_ALIVE}) IS TRUE AS connected, changed_at AS since,
              ${EXPIRES_AT} AS "expiresAt",
              (SELECT coalesce(json_object_agg(filter, options->'qos'), '{}') FROM (
                 SELECT * FROM mqtt_subscriptions WHERE (policy, client_id) = (session.policy, session.client_id)
                 ORDER BY filter LIMIT ${SUBSCRIPTIONS_SHOWN}) shown) AS subscriptions
       FROM mqtt_sessions session WHERE ${IS_KEPT} AND ($1::text IS NULL OR policy = $1) ORDER BY 1, 2 LIMIT $2`,
      [policy, limit],
    );
  }

  async forget({ policy, clientId }: ClientName): Promise<void> {
    const gone = await this.database.rows(
      `DELETE FROM mqtt_sessions WHERE policy = $1 AND client_id = $2
       RETURNING CASE WHEN gateway IS NOT NULL THEN ${NOTIFY_GATEWAY} END`,
      [policy, clientId],
    );
    if (gone.length === 0)
      throw new TidegateError('session.not_found', `The policy "${policy}" has no client "${clientId}".`);
  }
}
