import { Injectable } from '@nestjs/common';
import type { UndeliveredNotice } from '#core/api';
import { Database } from '#platform/postgres';
import { discardNotices, resendNotices } from '#streams/outbox';
import { channelNamed } from './stored-channels.js';

const MOST_LISTED = 1000;

/** These are the notices that the outbox has given up on. They stay until a person decides. */
@Injectable()
export class Undelivered {
  constructor(private readonly database: Database) {}

  async list(name: string): Promise<UndeliveredNotice[]> {
    await channelNamed(this.database, name);
    return this.database.rows(
      `SELECT value AS notice, reason
       FROM (SELECT * FROM undelivered_notices WHERE channel = $1 ORDER BY id LIMIT $2) batch,
            json_array_elements(convert_from(payload, 'UTF8')::json) WITH ORDINALITY
       ORDER BY id, ordinality LIMIT $2`,
      [name, MOST_LISTED],
    );
  }

  async resend(name: string): Promise<{ count: number }> {
    await channelNamed(this.database, name);
    return { count: await this.database.transaction((sql) => resendNotices(sql, name)) };
  }

  async discard(name: string): Promise<{ count: number }> {
    await channelNamed(this.database, name);
    return { count: await discardNotices(this.database, name) };
  }
}
