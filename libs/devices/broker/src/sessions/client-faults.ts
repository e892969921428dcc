import { Injectable } from '@nestjs/common';
import type { ClientFault } from '#core/api';
import { batched, plainText } from '#core/base';
import { columns, Database } from '#platform/postgres';
import type { ClientName } from './client-sessions.js';

const KEPT_FOR_A_POLICY = 50;

/** Why clients were refused or missed something. MQTT 3.1.1 has no way to tell them, so people look here. */
@Injectable()
export class ClientFaults {
  constructor(private readonly database: Database) {}

  /** It never fails, since nothing depends on it. */
  note({ policy, clientId }: ClientName, reason: string): Promise<void> {
    return this.#note([policy, plainText(clientId, 256), plainText(reason, 500)]).catch(() => {});
  }

  /** A client that keeps trying has one entry, so that it cannot push out the others. */
  readonly #note = batched(
    (row: string[]) => row.join('\n'),
    async (rows) => {
      const values = columns(rows, (row) => row);
      await this.database.rows(
        `INSERT INTO mqtt_faults (policy, client_id, reason)
         SELECT * FROM unnest($1::text[], $2::text[], $3::text[]) new (policy) WHERE policy IN (SELECT name FROM policies)`,
        values,
      );
      await this.database.rows(
        `DELETE FROM mqtt_faults WHERE id = ANY(ARRAY(SELECT id FROM (
           SELECT id, rank() OVER (PARTITION BY policy ORDER BY id DESC) AS age,
                  rank() OVER (PARTITION BY policy, client_id, reason ORDER BY id DESC) AS repeat
           FROM mqtt_faults WHERE policy = ANY($1)) ranked WHERE age > ${KEPT_FOR_A_POLICY} OR repeat > 1))`,
        values.slice(0, 1),
      );
    },
  );

  /** The newest come first. */
  list(policy: string | undefined): Promise<ClientFault[]> {
    return this.database.rows(
      `SELECT policy, client_id AS "clientId", at, reason FROM mqtt_faults
       WHERE $1::text IS NULL OR policy = $1 ORDER BY id DESC LIMIT 1000`,
      [policy],
    );
  }
}
