import { Injectable } from '@nestjs/common';
import { Database } from '#platform/postgres';
import type { Session } from '../sessions.js';

/** Carries the id of a device or module that has a call waiting. */
export const METHODS_CHANNEL = 'methods';
/** Carries the id of a call that was sent or answered. */
export const ANSWERS_CHANNEL = 'method_answers';

export const MAX_METHOD_BYTES = 128 * 1024;

export interface MethodRequest {
  readonly id: string;
  readonly name: string;
  /** It is JSON. */
  readonly payload: string;
}

/** The gateways' side of direct methods. */
@Injectable()
export class MethodDelivery {
  constructor(private readonly database: Database) {}

  /** A call counts as sent before it is. So a fault can lose it, and none can send it twice. */
  take({ clientId, connection }: Session): Promise<MethodRequest[]> {
    return this.database.rows<MethodRequest>(
      `UPDATE method_calls SET is_sent = true
       WHERE device_id = $1 AND NOT is_sent AND deliver_by > now() AND generation_id = (
         SELECT generation_id FROM devices JOIN device_sessions ON device_id = id WHERE id = $1 AND connection = $2)
       RETURNING id, name, payload, pg_notify('${ANSWERS_CHANNEL}', id::text)`,
      [clientId, connection],
    );
  }

  /** It may come over a later connection, and to another gateway. */
  async answer(clientId: string, id: string, status: number, body: Buffer): Promise<void> {
    await this.database.rows(
      `UPDATE method_calls SET status = $3, answer = $4 WHERE device_id = $1 AND id::text = $2 AND is_sent AND status IS NULL
       RETURNING pg_notify('${ANSWERS_CHANNEL}', id::text)`,
      [clientId, id, status, body.subarray(0, MAX_METHOD_BYTES + 1)],
    );
  }
}
