import { randomUUID } from 'node:crypto';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Wakeup } from '#core/base';
import { Database } from '#platform/postgres';
import { PORTION_FORMAT, type Portion } from './portion.js';

export const OFFERS_CHANNEL = 'portion_offers';
const DIGESTS_CHANNEL = 'portion_digests';

/** Where tasks offer portions and workers leave their digests. Nothing here is fenced, since a digest follows from the log. */
@Injectable()
export class PortionQueue implements OnApplicationBootstrap {
  readonly #awaited = new Map<string, Wakeup>();

  constructor(private readonly database: Database) {}

  onApplicationBootstrap(): void {
    this.database.listen(DIGESTS_CHANNEL, {
      onNews: (id) => this.#awaited.get(id)?.notify(),
      onListening: () => this.#awaited.forEach(({ notify }) => notify()),
    });
  }

  async offer(portion: Portion): Promise<string> {
    const id = randomUUID();
    await this.database.rows(
      `WITH offered AS (INSERT INTO job_portions (id, group_id, format, portion) VALUES ($1, $2, $3, $4))
       SELECT pg_notify($5, '')`,
      [id, portion.groupId, PORTION_FORMAT, JSON.stringify(portion), OFFERS_CHANNEL],
    );
    return id;
  }

  async claim(): Promise<{ id: string; portion: Portion } | undefined> {
    const [row] = await this.database.rows<{ id: string; portion: string }>(
      `UPDATE job_portions SET is_claimed = true WHERE id = (
         SELECT id FROM job_portions WHERE NOT is_claimed AND format = $1
         ORDER BY offered_at LIMIT 1 FOR UPDATE SKIP LOCKED)
       RETURNING id, portion`,
      [PORTION_FORMAT],
    );
    return row && { id: row.id, portion: JSON.parse(row.portion) as Portion };
  }

  async deliver(id: string, digest: string): Promise<void> {
    await this.database.rows('UPDATE job_portions SET digest = $2 WHERE id = $1 RETURNING pg_notify($3, id::text)', [
      id,
      digest,
      DIGESTS_CHANNEL,
    ]);
  }

  /** Gives nothing if the portion's digest does not come in time. */
  async collect(id: string, withinMs: number, signal: AbortSignal): Promise<string | undefined> {
    const news = new Wakeup();
    const endMs = performance.now() + withinMs;
    this.#awaited.set(id, news);
    try {
      for (; !signal.aborted && performance.now() < endMs; await news.wait(endMs - performance.now(), signal)) {
        const [row] = await this.database.rows<{ digest: string }>(
          'DELETE FROM job_portions WHERE id = $1 AND digest IS NOT NULL RETURNING digest',
          [id],
        );
        if (row) return row.digest;
      }
      return undefined;
    } finally {
      this.#awaited.delete(id);
    }
  }

  async withdraw(ids: readonly string[]): Promise<void> {
    await this.database.rows('DELETE FROM job_portions WHERE id = ANY($1)', [ids]);
  }

  /** Those of tasks that have died. */
  async expire(): Promise<void> {
    await this.database.rows(`DELETE FROM job_portions WHERE offered_at < now() - interval '5 minutes'`);
  }
}
