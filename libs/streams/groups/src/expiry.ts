import { Inject, Injectable } from '@nestjs/common';
import { plural, sum } from '#core/base';
import { Database } from '#platform/postgres';
import { Logger } from '#platform/service';
import { Settings } from '#platform/settings';
import { GAPS_KEPT } from './group-views.js';

const SWEEP_ROWS = 1000;

/** Deletes the dead letters that have waited too long for a person, and the gaps that no view shows any more. */
@Injectable()
export class Expiry {
  constructor(
    private readonly database: Database,
    private readonly log: Logger,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  async sweep(): Promise<void> {
    await this.#expireDeadLetters(this.settings.deadLetterDays);
    await this.database.rows(
      `DELETE FROM gaps WHERE id IN (
         SELECT id FROM gaps WHERE id IN (
           SELECT id FROM (SELECT id, row_number() OVER (PARTITION BY group_id ORDER BY id DESC) AS place FROM gaps) ranked
           WHERE place > $1)
         FOR UPDATE SKIP LOCKED)`,
      [GAPS_KEPT],
    );
  }

  /**
   * Those that somebody has asked to replay stay. One statement deletes and counts, and skips whatever is locked, so it
   * cannot deadlock with a change of the group.
   */
  async #expireDeadLetters(days: number): Promise<void> {
    const lostByGroup = new Map<string, number>();
    for (let deleted = SWEEP_ROWS; deleted === SWEEP_ROWS;) {
      const groups = await this.database.rows<{ name: string; deleted: number }>(
        `WITH due AS (
           SELECT kept.id FROM dead_letters kept JOIN consumer_groups owner ON owner.id = group_id
           WHERE kept_since < now() - make_interval(days => $1) AND NOT replay ORDER BY kept_since LIMIT $2
           FOR NO KEY UPDATE OF owner SKIP LOCKED FOR UPDATE OF kept SKIP LOCKED),
         gone AS (DELETE FROM dead_letters WHERE id = ANY (ARRAY(SELECT id FROM due)) RETURNING group_id)
         UPDATE consumer_groups SET expired_dead_letters = expired_dead_letters + deleted
         FROM (SELECT group_id, count(*) AS deleted FROM gone GROUP BY 1) sums WHERE id = group_id
         RETURNING name, deleted`,
        [days, SWEEP_ROWS],
      );
      for (const { name, deleted } of groups) lostByGroup.set(name, (lostByGroup.get(name) ?? 0) + deleted);
      deleted = sum(groups.map((group) => group.deleted));
    }
    for (const [name, lost] of lostByGroup)
      this.log.warn(`Deleted ${plural(lost, 'dead letter')} of the group ${name} after ${plural(days, 'day')}.`);
  }
}
