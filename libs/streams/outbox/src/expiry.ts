import { Inject, Injectable } from '@nestjs/common';
import { plural } from '#core/base';
import { Database, type Sql } from '#platform/postgres';
import { Logger } from '#platform/service';
import { Settings } from '#platform/settings';
import { countExpiredItems } from '#streams/groups';
import { itemsAsDeadLetters } from './dead-letters.js';
import { expireNotices } from './notices.js';
import type { Batch } from './sender.js';

/** The origin of the events that the hub itself notes. */
export const HUB_ORIGIN = 'hub/0';

interface Overdue extends Pick<Batch, 'kind' | 'destination' | 'items'> {
  readonly id: number;
  readonly groupId: number;
  readonly group: string;
  readonly problem: string | null;
}

/** Ends the wait of what has not left in `TIDEGATE_OUTBOX_DAYS`, and says so. */
@Injectable()
export class OutboxExpiry {
  constructor(
    private readonly database: Database,
    private readonly log: Logger,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  async sweep(): Promise<void> {
    const days = this.settings.outboxDays;
    const waited = plural(days, 'day');
    const itemsByGroup = new Map<string, number>();
    for (let expired; (expired = await this.database.transaction((sql) => expireOldest(sql, days)));)
      itemsByGroup.set(expired.group, (itemsByGroup.get(expired.group) ?? 0) + expired.items);
    for (const [name, items] of itemsByGroup)
      this.log.warn(`Made dead letters of ${plural(items, 'row')} that ${name} could not send in ${waited}.`);

    const notices = await expireNotices(this.database, days, `It did not take them in ${waited}.`);
    if (notices > 0) this.log.warn(`Gave up on ${plural(notices, 'notice')} that channels had not taken in ${waited}.`);

    // Groups read from Kafka, so while that is away only the hub's own events add to what waits for it.
    const { length } = await this.database.rows(
      `DELETE FROM outbox WHERE (kind, origin) = ('stream', $1) AND kept_since < now() - make_interval(days => $2) RETURNING id`,
      [HUB_ORIGIN, days],
    );
    if (length > 0) this.log.warn(`Deleted hub events that Kafka had not taken after ${waited}. Batches: ${length}.`);
  }
}

/** It skips whatever is locked, so it cannot deadlock with a change of the group. */
async function expireOldest(sql: Sql, days: number): Promise<Overdue | undefined> {
  const [batch] = await sql.rows<Overdue>(
    `SELECT outbox.id, outbox.kind, destination, items, problem, group_id AS "groupId", name AS "group"
     FROM outbox JOIN consumer_groups owner ON owner.id = group_id
     WHERE kept_since < now() - make_interval(days => $1) ORDER BY kept_since, outbox.id LIMIT 1
     FOR NO KEY UPDATE OF owner SKIP LOCKED FOR UPDATE OF outbox SKIP LOCKED`,
    [days],
  );
  if (!batch) return undefined;
  const reason = `The ${batch.kind} "${batch.destination}" did not take it in ${plural(days, 'day')}. ${batch.problem ?? ''}`;
  await itemsAsDeadLetters(sql, batch.id, batch.items, reason.trim());
  await sql.rows('DELETE FROM outbox WHERE id = $1', [batch.id]);
  await countExpiredItems(sql, batch.groupId, batch.items);
  return batch;
}
