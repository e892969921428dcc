import { channelTypeOf, type ChannelStatus } from '#core/api';
import { plural } from '#core/base';
import type { Sql } from '#platform/postgres';
import { noticeQueueOf } from '#streams/outbox';
import type { StoredChannel } from './stored-channels.js';

export const NOT_TAKEN = 'It has not taken';

interface Count {
  readonly items: number;
  readonly cause: string | null;
}

export async function statusOf(sql: Sql, { name, terms, sentAt }: StoredChannel): Promise<ChannelStatus> {
  const { kind, origin } = noticeQueueOf(name);
  const waiting = await sql.row<Count>(
    `SELECT coalesce(sum(items), 0) AS items, max(problem) AS cause
     FROM outbox WHERE (kind, origin, destination) = ($1, $2, $3)`,
    [kind, origin, name],
  );
  const undelivered = await sql.row<Count>(
    `SELECT coalesce(sum(items), 0) AS items, (array_agg(reason ORDER BY id DESC))[1] AS cause
     FROM undelivered_notices WHERE channel = $1`,
    [name],
  );
  const problems = [
    waiting.cause && `${NOT_TAKEN} ${plural(waiting.items, 'notice')}. ${waiting.cause}`,
    undelivered.cause && `The hub gave up on ${plural(undelivered.items, 'notice')}. ${undelivered.cause}`,
  ];
  return {
    name,
    type: channelTypeOf(terms),
    waiting: waiting.items,
    undelivered: undelivered.items,
    lastSentAt: sentAt[0] ?? null,
    problem: problems.filter(Boolean).join(' ') || null,
  };
}
