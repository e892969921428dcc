import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import { errorText, retry, TidegateError } from '#core/base';
import { Database, isLockRefused, type Sql } from '#platform/postgres';
import { Logger } from '#platform/service';

type Step = () => Promise<unknown>;

/** A change of the hub's resources. What lies outside Postgres follows its outcome. */
export interface Transaction {
  readonly sql: Sql;
  /** For what could not be taken back, such as deleting a topic. */
  onCommit(step: Step): void;
  /** Takes back what had to be done beforehand, such as creating a topic. */
  onRollback(step: Step): void;
  /** Rolls it back at its end, though nothing has failed. */
  discard(): void;
}

/** A lock could not be had at once, so the whole transaction is tried again. */
export class BusyError extends TidegateError {}

const LOCK = `hashtext('tidegate resources')`;
const BUSY_PATIENCE_MS = 20_000;
const STEP_PATIENCE_MS = 10_000;
const DISCARDED = new Error('The transaction is discarded.');

type Work<Result> = (transaction: Transaction) => Promise<Result>;

/** The lock outlasts the transaction, so that nobody creates a stream whose old topic is about to be deleted. */
const lockFirst =
  <Result>(work: Work<Result>): Work<Result> =>
  (transaction) =>
    transaction.sql.rows(`SELECT pg_advisory_lock(${LOCK})`).then(() => work(transaction));

/** Runs the changes of resources one at a time, across all replicas. */
@Injectable()
export class Transactions {
  /** Those that wait here hold no connection. */
  readonly #inTurn = pLimit(1);

  constructor(
    private readonly database: Database,
    private readonly log: Logger,
  ) {}

  /** The work may be run more than once. */
  run<Result>(work: Work<Result>): Promise<Result> {
    return retry(
      () => this.#inTurn(() => this.database.session((session) => this.#attempt(session, lockFirst(work)))),
      {
        signal: AbortSignal.timeout(BUSY_PATIENCE_MS),
        onFailure(error) {
          if (!(error instanceof BusyError || isLockRefused(error))) throw error;
        },
      },
    );
  }

  /** Ahead of the changes that are waiting, and beside the one that runs. */
  runAtOnce<Result>(work: Work<Result>): Promise<Result> {
    return this.database.session((session) => this.#attempt(session, work));
  }

  async #attempt<Result>(session: Sql, work: Work<Result>): Promise<Result> {
    const onCommit: Step[] = [];
    const onRollback: Step[] = [];
    let isDiscarded = false;
    let isCommitting = false;
    let result: Result | undefined;
    try {
      await session.transaction(async (sql) => {
        // A statement may take as long as a large table needs, and Kafka is asked between statements.
        await sql.rows(`SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = '30s'`);
        result = await work({
          sql,
          onCommit: (step) => onCommit.push(step),
          onRollback: (step) => onRollback.unshift(step),
          discard: () => (isDiscarded = true),
        });
        if (isDiscarded) throw DISCARDED;
        isCommitting = true;
      });
      await this.#finish(onCommit);
    } catch (error) {
      // A commit whose answer is lost may have taken effect, so nothing is taken back then.
      if (!isCommitting) await this.#undo(onRollback);
      if (error !== DISCARDED) throw error;
    } finally {
      // If this fails, the connection has ended, and the lock with it.
      await session.rows('SELECT pg_advisory_unlock_all()').catch(() => {});
    }
    return result as Result;
  }

  async #finish(steps: readonly Step[]): Promise<void> {
    const [failure] = await failuresOf(steps);
    if (failure !== undefined)
      throw new TidegateError(
        'change.unavailable',
        `The change is stored, but Kafka has not followed it: ${failure}`,
        'Until its topic is changed or deleted in Kafka itself, it keeps events that the hub has dropped.',
      );
  }

  async #undo(steps: readonly Step[]): Promise<void> {
    for (const failure of await failuresOf(steps))
      this.log.warn(`Cannot take back in Kafka a change that was not stored: ${failure}`);
  }
}

/** Each is tried at least once, whatever becomes of the others. */
async function failuresOf(steps: readonly Step[]): Promise<string[]> {
  const signal = AbortSignal.timeout(STEP_PATIENCE_MS);
  const failures: string[] = [];
  for (const step of steps)
    await step()
      .catch(() => retry(step, { signal }))
      .catch((error: unknown) => failures.push(errorText(error)));
  return failures;
}
