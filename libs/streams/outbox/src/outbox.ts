import { Injectable } from '@nestjs/common';
import type { WebhookTarget } from '#core/api';
import { columns, type Sql } from '#platform/postgres';
import { RowSink } from '#streams/groups';
import type { Lease } from '#streams/leases';

export const WEBHOOKS_CHANNEL = 'webhooks';

export interface WebhookRequests {
  /** Rows that history caused, which are only counted. */
  readonly withheldRows: number;
  readonly requests: readonly {
    readonly output: string;
    readonly target: WebhookTarget;
    readonly contentType: string;
    readonly body: string;
    readonly events: number;
  }[];
}

/** Stores requests with their checkpoint. */
@Injectable()
export class WebhookSink extends RowSink {
  async save(sql: Sql, { requests, withheldRows }: WebhookRequests, { groupId, task }: Lease): Promise<void> {
    if (withheldRows > 0) {
      await sql.rows(
        'UPDATE tasks SET withheld_webhook_rows = withheld_webhook_rows + $3 WHERE group_id = $1 AND task = $2',
        [groupId, task, withheldRows],
      );
    }
    if (requests.length === 0) return;
    await sql.rows(
      `INSERT INTO webhook_outbox (output, target, content_type, body, events, group_id)
       SELECT *, $6::bigint FROM unnest($1::text[], $2::json[], $3::text[], $4::text[], $5::integer[])`,
      [
        ...columns(requests, ({ output, target, contentType, body, events }) => [
          output,
          JSON.stringify(target),
          contentType,
          body,
          events,
        ]),
        groupId,
      ],
    );
    await sql.notify(WEBHOOKS_CHANNEL);
  }
}

/** Sends an output's waiting requests to its new address. */
export async function retarget(sql: Sql, groupId: number, output: string, target: WebhookTarget): Promise<void> {
  await sql.rows(
    'UPDATE webhook_outbox SET target = $3, refusals = 0 WHERE group_id = $1 AND lower(output) = lower($2) AND target::text <> $3::json::text',
    [groupId, output, JSON.stringify(target)],
  );
}
