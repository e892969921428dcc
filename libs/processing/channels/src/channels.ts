import { Injectable } from '@nestjs/common';
import type { ChannelStatus, Notice } from '#core/api';
import { Database, type Sql } from '#platform/postgres';
import { noticeQueueOf, Outbox } from '#streams/outbox';
import { NOT_TAKEN, statusOf } from './status.js';
import { allChannels } from './stored-channels.js';

/** This is how other features tell channels of alarms, and learn how the channels are doing. */
@Injectable()
export class Channels {
  constructor(
    private readonly database: Database,
    private readonly outbox: Outbox,
  ) {}

  /** Stores the notices in order, inside the caller's transaction. An unknown channel is passed over. */
  async send(sql: Sql, channel: string, notices: readonly Notice[]): Promise<void> {
    // The lock keeps a deletion from failing the caller's transaction.
    if (!(await sql.exists('SELECT FROM channels WHERE name = $1 FOR KEY SHARE', [channel]))) return;
    const bodies = notices.map((notice) => JSON.stringify(notice));
    await this.outbox.addItems(sql, noticeQueueOf(channel), bodies);
  }

  async names(sql: Sql): Promise<{ name: string; hubAlarms: boolean }[]> {
    return (await allChannels(sql)).map(({ name, terms }) => ({ name, hubAlarms: terms.hubAlarms }));
  }

  async statuses(): Promise<ChannelStatus[]> {
    const statuses = [];
    for (const channel of await allChannels(this.database)) statuses.push(await statusOf(this.database, channel));
    return statuses;
  }

  /** Gives the channels that are failing now. `isStuck` says that notices wait, where others were only given up. */
  async troubles(): Promise<{ name: string; problem: string; isStuck: boolean }[]> {
    return (await this.statuses()).flatMap(({ name, problem }) =>
      problem ? { name, problem, isStuck: problem.startsWith(NOT_TAKEN) } : [],
    );
  }
}
