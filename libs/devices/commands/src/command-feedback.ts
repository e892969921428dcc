import { randomUUID } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import type { SettledState } from '#core/api';
import { Database } from '#platform/postgres';
import { Settings } from '#platform/settings';
import { epochMs } from './pending.js';
import { EXPIRED } from './queue-rules.js';

/** There is feedback, or a new command whose expiry may give some. A trigger on `commands` says so too. */
export const FEEDBACK_CHANNEL = 'feedback';

const BATCH_OUTCOMES = 64;
const EXPIRE_ROWS = 1000;
/** What is overdue and yet was not taken is locked by another transaction, which needs a moment. */
const LEAST_WAIT_MS = 50;

export interface Outcome {
  readonly id: number;
  readonly messageId: string;
  readonly deviceId: string;
  readonly generationId: string;
  /** To Azure's SDKs a command that has left is a success, so `unconfirmed` comes as `completed`. */
  readonly state: Exclude<SettledState, 'unconfirmed'>;
  readonly settledAt: Date;
}

export interface FeedbackBatch {
  readonly lock: string;
  readonly outcomes: readonly Outcome[];
}

/** The hub's one queue of the outcomes that senders asked for. */
@Injectable()
export class CommandFeedback {
  constructor(
    private readonly database: Database,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  /** Locks the oldest outcomes for one receiver, or says when to look again. */
  async take(): Promise<FeedbackBatch | { againInMs: number }> {
    await this.#catchUp();
    const lock = randomUUID();
    const outcomes = await this.database.rows<Outcome>(
      `WITH free AS MATERIALIZED (
         SELECT id FROM command_feedback WHERE locked_until <= now() AND deliveries < $4
         ORDER BY id LIMIT $3 FOR UPDATE SKIP LOCKED),
       taken AS (
         UPDATE command_feedback SET deliveries = deliveries + 1, lock = $1, locked_until = now() + make_interval(secs => $2)
         WHERE id IN (SELECT id FROM free) RETURNING *)
       SELECT taken.id, message_id AS "messageId", device_id AS "deviceId", generation_id AS "generationId",
              taken.state, taken.settled_at AS "settledAt"
       FROM taken JOIN commands ON commands.id = command_id ORDER BY taken.id`,
      [lock, this.settings.commandLockSeconds, BATCH_OUTCOMES, this.settings.commandMaxDeliveries],
    );
    return outcomes.length > 0 ? { lock, outcomes } : { againInMs: await this.#nextDueInMs() };
  }

  async complete({ outcomes }: FeedbackBatch): Promise<void> {
    await this.database.rows('DELETE FROM command_feedback WHERE id = ANY($1)', [outcomes.map(({ id }) => id)]);
  }

  /** Frees them for any receiver, unless another has them by now. */
  async abandon({ lock, outcomes }: FeedbackBatch): Promise<void> {
    await this.database.rows('UPDATE command_feedback SET locked_until = now() WHERE id = ANY($1) AND lock = $2', [
      outcomes.map(({ id }) => id),
      lock,
    ]);
    await this.database.notify(FEEDBACK_CHANNEL);
  }

  /** Expires commands ahead of the sweep, since a receiver is waiting, and drops what was delivered too often. */
  async #catchUp(): Promise<void> {
    await this.database.rows(
      `WITH spent AS (DELETE FROM command_feedback WHERE deliveries >= $3 AND locked_until <= now())
       UPDATE commands SET state = 'expired', reason = $1, settled_at = now() WHERE id IN (
         SELECT id FROM commands
         WHERE ack IS NOT NULL AND settled_at IS NULL AND expires_at <= now() AND greatest(expires_at, locked_until) <= now()
         LIMIT $2 FOR UPDATE SKIP LOCKED)`,
      [EXPIRED.reason, EXPIRE_ROWS, this.settings.commandMaxDeliveries],
    );
  }

  async #nextDueInMs(): Promise<number> {
    const { inMs } = await this.database.row<{ inMs: number | null }>(
      `SELECT ${epochMs('min(due) - now()')} AS "inMs" FROM (
         SELECT min(locked_until) AS due FROM command_feedback
         UNION ALL
         SELECT min(greatest(expires_at, locked_until)) FROM commands WHERE ack IS NOT NULL AND settled_at IS NULL) times`,
    );
    return Math.max(LEAST_WAIT_MS, inMs ?? Infinity);
  }
}
