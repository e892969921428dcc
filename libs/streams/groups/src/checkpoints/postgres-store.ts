import { Injectable } from '@nestjs/common';
import pLimit, { type LimitFunction } from 'p-limit';
import { groupBy, newerFormat, plainText, sum } from '#core/base';
import { columns, Database, type Sql } from '#platform/postgres';
import {
  isEvents,
  type Assignment,
  type Checkpoint,
  type CheckpointStore,
  type Lease,
  type LeaseView,
  type Replay,
  type Worker,
} from '#streams/leases';
import { LEASES_CHANNEL, LIVE_OWNER, TASK_FORMAT, WORKER_KIND } from '../group.js';
import { replaysOf, saveDeadLetters } from './dead-letters.js';
import { EffectWriters, type Commit } from './effect-writers.js';
import { saveGap } from './gaps.js';
import { countWithheld } from './task-counts.js';

const STATE_BYTES_A_STATEMENT = 2 * 1024 * 1024;
/** Deletions have no bytes, and a statement must not get endlessly many. */
const LEAST_BYTES_A_KEY = 64;
const HELD = 'group_id = $1 AND task = $2 AND epoch = $3';
const held = ({ groupId, task, epoch }: Lease) => [groupId, task, epoch];

const LEASE_VIEW = `
  SELECT ARRAY(SELECT id FROM workers WHERE kind = $1 AND expires_at > now()) AS workers,
         (SELECT coalesce(json_agg(row), '[]') FROM (
            SELECT group_id AS "groupId", task, epoch, kind, ${LIVE_OWNER} AS owner,
                   EXISTS (SELECT FROM dead_letters letter
                           WHERE (letter.group_id, letter.task) = (tasks.group_id, tasks.task) AND replay) AS "hasReplays"
            FROM tasks JOIN consumer_groups ON id = group_id WHERE ${WORKER_KIND} = $1 AND NOT paused) row) AS tasks`;

/** A lease lasts as long as its worker's row, so one statement renews them all and never waits on a checkpoint. */
@Injectable()
export class PostgresCheckpointStore implements CheckpointStore {
  /** However many tasks queue, they leave a connection for renewing their leases, and none times out in the pool. */
  readonly #inTurn: LimitFunction;

  constructor(
    private readonly database: Database,
    private readonly writers: EffectWriters,
  ) {
    this.#inTurn = pLimit(database.poolSize - 1);
  }

  async renew({ id, kind }: Worker, leaseMs: number): Promise<LeaseView> {
    // The view is of the moment before the renewal, which changes nothing in it for a worker that was live.
    const before = await this.database.row<LeaseView>(
      `WITH renewed AS (
         INSERT INTO workers (id, kind, expires_at) VALUES ($2, $1, now() + make_interval(secs => $3))
         ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at WHERE workers.kind = excluded.kind)
       ${LEASE_VIEW}`,
      [kind, id, leaseMs / 1000],
    );
    if (before.workers.includes(id)) return before;
    await this.database.rows(`DELETE FROM workers WHERE expires_at < now() - interval '1 hour'`);
    await this.database.notify(LEASES_CHANNEL);
    return this.database.row(LEASE_VIEW, [kind]);
  }

  /** A row that a frozen worker's checkpoint still locks is left for a later round. */
  async claim({ id }: Worker, seen: readonly Lease[]): Promise<Lease[]> {
    const won = await this.database.rows<Lease>(
      `UPDATE tasks SET owner = $4, epoch = epoch + 1, problem = NULL WHERE (group_id, task) IN (
         SELECT group_id, task FROM tasks
         WHERE (group_id, task, epoch) IN (SELECT * FROM unnest($1::bigint[], $2::integer[], $3::bigint[]))
           AND coalesce(${LIVE_OWNER}, $4) = $4
         FOR NO KEY UPDATE SKIP LOCKED)
       RETURNING group_id AS "groupId", task, epoch`,
      [...columns(seen, held), id],
    );
    // Postgres ends a transaction that idles, but not one whose client froze in the middle of sending a statement.
    if (won.length < seen.length) {
      await this.database.rows(
        `SELECT pg_terminate_backend(pid) FROM pg_stat_activity JOIN workers ON workers.id = application_name
         WHERE expires_at < now() AND backend_xid IS NOT NULL`,
      );
    }
    return won;
  }

  async release(lease: Lease): Promise<void> {
    await this.database.rows(
      `UPDATE tasks SET owner = NULL, epoch = epoch + 1 WHERE ${HELD} RETURNING pg_notify('${LEASES_CHANNEL}', '')`,
      held(lease),
    );
  }

  async leave({ id, kind }: Worker): Promise<void> {
    await this.database.rows(
      `DELETE FROM workers WHERE id = $1 AND kind = $2 RETURNING pg_notify('${LEASES_CHANNEL}', '')`,
      [id, kind],
    );
  }

  watch(onChange: () => void): void {
    this.database.listen(LEASES_CHANNEL, { onNews: onChange, onListening: onChange });
  }

  load(lease: Lease, hasState = true): Promise<Assignment | undefined> {
    return this.#inTurn(() => this.#load(lease, hasState));
  }

  async commit(lease: Lease, checkpoint: Checkpoint): Promise<boolean> {
    const effectsByKind = groupBy(checkpoint.effects, ({ kind }) => kind);
    await this.writers.room(effectsByKind);
    return this.#inTurn(() => this.#commit(lease, checkpoint, effectsByKind));
  }

  replays(lease: Lease): Promise<Replay[]> {
    return replaysOf(this.database, lease);
  }

  async report(lease: Lease, problem: string | null, isHalt = false): Promise<void> {
    await this.database.rows(`UPDATE tasks SET problem = $4, problem_halts = $5 WHERE ${HELD}`, [
      ...held(lease),
      problem && plainText(problem, 2000),
      isHalt,
    ]);
  }

  async #load(lease: Lease, hasState: boolean): Promise<Assignment | undefined> {
    // State is read first: if the lease still holds afterwards, nobody else can have written in between.
    const state = await this.database.rows<{ key: Buffer; value: Buffer }>(
      'SELECT key, value FROM task_state WHERE group_id = $1 AND task = $2 AND $3',
      [lease.groupId, lease.task, hasState],
    );
    const [row] = await this.database.rows<Omit<Assignment, 'state'> & { format: number }>(
      `SELECT json_build_object('id', id, 'name', name, 'revision', revision, 'spec', spec) AS "group",
              commands_from_history AS "commandsFromHistory", checkpoint, format, positions
       FROM tasks JOIN consumer_groups ON id = group_id WHERE ${HELD}`,
      held(lease),
    );
    if (!row) return undefined;
    const { format, ...assignment } = row;
    if (format !== TASK_FORMAT) throw newerFormat('The checkpoint', format);
    return { ...assignment, state: new Map(state.map(({ key, value }) => [key.toString(), value])) };
  }

  #commit(lease: Lease, checkpoint: Checkpoint, effectsByKind: Commit['effectsByKind']): Promise<boolean> {
    const { number, positions, effects } = checkpoint;
    const emitted = sum(effects.map((effect) => (isEvents(effect) ? effect.events.count : 0)));
    return this.database.transaction(async (sql) => {
      const [fence] = await sql.rows<{ firstSequence: number }>(
        `UPDATE tasks SET checkpoint = $4, positions = $5, emitted = emitted + $6, problem = NULL
         WHERE ${HELD} AND checkpoint = $4::bigint - 1
         RETURNING emitted - $6 AS "firstSequence"`,
        [...held(lease), number, JSON.stringify(positions), emitted],
      );
      if (!fence) return sql.exists(`SELECT FROM tasks WHERE ${HELD} AND checkpoint = $4`, [...held(lease), number]);
      for (const part of partsOf(checkpoint.state)) await saveState(sql, lease, part);
      await saveDeadLetters(sql, lease, checkpoint);
      await countWithheld(sql, lease, checkpoint.withheld);
      for (const gap of checkpoint.gaps) await saveGap(sql, lease, gap);
      await this.writers.writeAll({ ...lease, ...fence, sql, effectsByKind });
      return true;
    });
  }
}

/** A statement's bytes are copied three times on their way, and the copies of a small one are soon freed. */
function* partsOf(changes: Checkpoint['state']): Generator<Checkpoint['state']> {
  for (let start = 0, end = 0; start < changes.length; start = end) {
    for (let bytes = 0; end < changes.length && bytes < STATE_BYTES_A_STATEMENT; end++)
      bytes += Math.max(LEAST_BYTES_A_KEY, changes[end]?.[1]?.length ?? 0);
    yield changes.slice(start, end);
  }
}

async function saveState(sql: Sql, { groupId, task }: Lease, changes: Checkpoint['state']): Promise<void> {
  // The values go as one run of bytes, since an array of them would go as text.
  const values = Buffer.concat(changes.flatMap(([, value]) => value ?? []));
  const keysAndLengths = columns(changes, ([key, value]) => [Buffer.from(key), value?.length ?? null]);
  // Each key is looked up alone. Taking a new task for small, the planner would hold its every row against every key.
  await sql.rows(
    `WITH changed AS (
       SELECT key, substr($3::bytea, (sum(length) OVER (ORDER BY place))::int - length + 1, length) AS value
       FROM unnest($4::bytea[], $5::int[]) WITH ORDINALITY AS changes (key, length, place)
     ),
     deleted AS (
       DELETE FROM task_state WHERE ctid = ANY (ARRAY(
         SELECT (SELECT ctid FROM task_state WHERE (group_id, task, key) = ($1, $2, changed.key))
         FROM changed WHERE value IS NULL))
     )
     INSERT INTO task_state (group_id, task, key, value) SELECT $1, $2, key, value FROM changed WHERE value IS NOT NULL
     ON CONFLICT (group_id, task, key) DO UPDATE SET value = excluded.value`,
    [groupId, task, values, ...keysAndLengths],
  );
}
