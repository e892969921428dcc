import { Injectable } from '@nestjs/common';
import { HUB_RULE, type Severity } from '#core/api';
import { Database } from '#platform/postgres';
import { Channels } from '#processing/channels';
import { HUB_GROUP } from './alarm-view.js';
import { saveChanges } from './saving.js';

export interface HubTrouble {
  /** This is what has the trouble, such as `job means`. */
  readonly subject: string;
  readonly message: string;
  readonly severity: Severity;
  /** One that is too young or too small for an alarm still keeps its alarm from clearing. */
  readonly isWorthTelling: boolean;
  /** A channel is not told of its own failure. */
  readonly channel?: string;
}

/** Keeps the alarms of the hub's own troubles. */
@Injectable()
export class HubAlarms {
  constructor(
    private readonly database: Database,
    private readonly channels: Channels,
  ) {}

  /** Takes all troubles that there are now, and clears the alarms of any others. Each replica may call it. */
  match(troubles: readonly HubTrouble[]): Promise<void> {
    return this.database.transaction(async (sql) => {
      await sql.rows(`SELECT pg_advisory_xact_lock(hashtext('tidegate hub alarms'))`);
      const active = await sql.rows<{ subject: string }>(
        'SELECT subject FROM alarms WHERE group_id = $1 AND cleared_at IS NULL',
        [HUB_GROUP],
      );
      const gone = active.filter(({ subject }) => troubles.every((trouble) => trouble.subject !== subject));
      const due = troubles.filter(({ isWorthTelling }) => isWorthTelling);
      const channels = due.length > 0 ? (await this.channels.names(sql)).filter(({ hubAlarms }) => hubAlarms) : [];
      const changeOf = (isActive: boolean) => (trouble: Pick<HubTrouble, 'subject'> & Partial<HubTrouble>) => {
        const { subject, message = '', severity = 'major', channel } = trouble;
        const routing = { severity, notify: channels.map(({ name }) => name).filter((name) => name !== channel) };
        return {
          kind: 'alarm' as const,
          rule: HUB_RULE,
          deviceId: subject,
          isActive,
          message,
          routing,
          atMs: Date.now(),
        };
      };
      await saveChanges(sql, HUB_GROUP, [...gone.map(changeOf(false)), ...due.map(changeOf(true))]);
    });
  }
}
