import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { pause } from '#core/base';
import { primaryHost } from '#core/credentials';
import { HUB_EVENTS } from '#core/events';
import { Database, type Sql } from '#platform/postgres';
import { Chores } from '#platform/service';
import { Settings } from '#platform/settings';
import { HUB_ORIGIN, StreamSender } from '#streams/outbox';
import { Streams } from '#streams/streams';
import { recordOf, type StoredHubEvent } from './hub-event-record.js';
import { HUB_EVENTS_CHANNEL } from './hub-events.js';

const BATCH = 250;
/** With this pause, a storm of connections moves in batches. */
const GATHER_MS = 20;
const LOOK_EVERY_MS = 10_000;

/**
 * Moves noted events into the outbox. They get their sequence here, under one lock,
 * since the ids of concurrent transactions become visible out of order.
 */
@Injectable()
export class HubEventRelay implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly streams: Streams,
    private readonly sender: StreamSender,
    private readonly chores: Chores,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    await this.streams.ensure(HUB_EVENTS);
    this.chores.repeat({
      purpose: 'move hub events to the outbox',
      channel: HUB_EVENTS_CHANNEL,
      everyMs: LOOK_EVERY_MS,
      round: async (signal) => {
        const hasMore = (await this.database.transaction((sql) => this.#move(sql))) === BATCH;
        if (!hasMore) await pause(GATHER_MS, signal);
        return hasMore;
      },
    });
  }

  async #move(sql: Sql): Promise<number> {
    await sql.rows(`SELECT pg_advisory_xact_lock(hashtext('tidegate hub events'))`);
    const events = await sql.rows<StoredHubEvent & { sequence: number }>(
      `WITH taken AS (DELETE FROM hub_events WHERE id = ANY(ARRAY(SELECT id FROM hub_events ORDER BY id LIMIT $1)) RETURNING *)
       SELECT id, device_id AS "deviceId", module_id AS "moduleId", kind, body, at, nextval('hub_event_sequences') AS sequence
       FROM taken ORDER BY id`,
      [BATCH],
    );
    if (events.length === 0) return 0;
    const [hubName = ''] = primaryHost(this.settings.host).split(/\.(?!\d)/);
    const records = events.map((event) => recordOf(event, event.sequence, hubName));
    await this.sender.addRecords(sql, HUB_ORIGIN, HUB_EVENTS, records);
    return events.length;
  }
}
