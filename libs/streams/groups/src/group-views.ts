import { Injectable } from '@nestjs/common';
import type { GroupTrouble, GroupView } from '#core/api';
import { errorText, sum } from '#core/base';
import { EventLog } from '#platform/kafka';
import { Database } from '#platform/postgres';
import type { Position } from '#streams/leases';
import { ConsumerGroups } from './consumer-groups.js';
import { LIVE_OWNER, READER_KIND, workerKindOf, type GroupEntity } from './group.js';
import { streamsOf } from './task-layout.js';
import { waitingOutputOf } from './waiting-output.js';

export const GAPS_KEPT = 20;

type Counted =
  | 'undeliverableCommands'
  | 'refusedPatches'
  | 'deadLetters'
  | 'latestDeadLetterReason'
  | 'expiredDeadLetters'
  | 'expiredWebhookRows'
  | 'gaps';

interface TaskRow {
  readonly owner: string | null;
  readonly positions: Position[];
  readonly problem: string | null;
  readonly withheld: Partial<Record<string, number>>;
}

@Injectable()
export class GroupViews {
  readonly #checks = new Map<string, (group: GroupEntity) => Promise<string[]>>();

  constructor(
    private readonly database: Database,
    private readonly groups: ConsumerGroups,
    private readonly eventLog: EventLog,
  ) {}

  /** Only the feature that owns a kind can read its specs, so it supplies their warnings. */
  warnOf(kind: string, check: (group: GroupEntity) => Promise<string[]>): void {
    this.#checks.set(kind, check);
  }

  async get(name: string): Promise<GroupView> {
    return this.#view(await this.groups.get(name), new Map());
  }

  async troubleOf(name: string): Promise<GroupTrouble> {
    const { problem, warnings, deadLetters, latestDeadLetterReason, undeliverableCommands } = await this.get(name);
    return { name, problem, warnings, deadLetters, latestDeadLetterReason, undeliverableCommands };
  }

  /** `ends` has those of the streams that the caller knows already. */
  async list(ends = new Map<string, number[]>()): Promise<GroupView[]> {
    const views = [];
    for (const group of await this.groups.find({})) views.push(await this.#view(group, ends));
    return views;
  }

  /** Gives the hub's own groups that do not get on, without asking Kafka. */
  async obstacles(): Promise<(Pick<GroupView, 'kind' | 'consumer'> & { problem: string })[]> {
    const groups = await this.database.rows<
      Pick<GroupEntity, 'id' | 'kind' | 'consumer'> & { problem: string | null; hasOutput: boolean }
    >(
      `SELECT id, kind, consumer, id::text IN (SELECT split_part(origin, '/', 1) FROM outbox) AS "hasOutput",
              (SELECT max(CASE WHEN ${LIVE_OWNER} IS NULL THEN 'No worker runs it.' ELSE problem END)
               FROM tasks WHERE group_id = consumer_groups.id AND NOT paused) AS problem
       FROM consumer_groups WHERE kind <> '${READER_KIND}'`,
    );
    const found = [];
    for (const { id, kind, consumer, hasOutput, ...group } of groups) {
      const problem = group.problem ?? (hasOutput && (await waitingOutputOf(this.database, id)).problem);
      if (problem) found.push({ kind, consumer, problem });
    }
    return found;
  }

  /** Owners and problems matter most during an outage, so one must not hide them. */
  #ends(stream: string): Promise<number[]> {
    return this.eventLog.offsetsAt(stream, 'latest').catch(() => []);
  }

  async #view(group: GroupEntity, ends: Map<string, number[]>): Promise<GroupView> {
    const { id, name, stream, kind, consumer, paused } = group;
    const streams = await streamsOf(this.database, { id, stream });
    for (const each of streams) if (!ends.has(each)) ends.set(each, await this.#ends(each));
    const tasks = await this.database.rows<TaskRow>(
      `SELECT ${LIVE_OWNER} AS owner, positions, problem, withheld FROM tasks WHERE group_id = $1 ORDER BY task`,
      [id],
    );
    const { workers, ...counts } = await this.database.row<{ workers: string[] } & Pick<GroupView, Counted>>(
      `SELECT ARRAY(SELECT id FROM workers WHERE kind = $2 AND expires_at > now() ORDER BY id) AS workers,
              (SELECT count(*) FROM dead_letters WHERE group_id = $1) AS "deadLetters",
              (SELECT reason FROM dead_letters WHERE group_id = $1 ORDER BY id DESC LIMIT 1) AS "latestDeadLetterReason",
              (SELECT expired_dead_letters FROM consumer_groups WHERE id = $1) AS "expiredDeadLetters",
              (SELECT expired_webhook_rows FROM consumer_groups WHERE id = $1) AS "expiredWebhookRows",
              (SELECT json_build_object('count', count(*), 'latestReason', (array_agg(reason ORDER BY id DESC))[1])
               FROM commands WHERE group_id = $1 AND state = 'undeliverable') AS "undeliverableCommands",
              (SELECT json_build_object('count', sum(refused_patches),
                                        'latestReason', (array_agg(patch_refusal ORDER BY patch_refused_at DESC NULLS LAST))[1])
               FROM tasks WHERE group_id = $1) AS "refusedPatches",
              ARRAY(SELECT gap::jsonb || jsonb_build_object('foundAt', found_at) FROM gaps
                    WHERE group_id = $1 ORDER BY id DESC LIMIT ${GAPS_KEPT}) AS gaps`,
      [id, workerKindOf({ id, kind })],
    );
    const partitions = tasks.flatMap(({ owner, positions, problem }) =>
      positions.map(({ stream, partition, offset }) => {
        const end = ends.get(stream)?.[partition];
        const lag = end === undefined ? null : Math.max(0, end - offset);
        return { ...(streams.length > 1 && { stream }), partition, owner, checkpoint: offset, lag, problem };
      }),
    );
    const hasTooFewTasks = !paused && workers.length > tasks.length;
    const idleWorkers = hasTooFewTasks ? workers.filter((worker) => !tasks.some(({ owner }) => owner === worker)) : [];
    const withheldOf = (kind: string) => sum(tasks.map(({ withheld }) => withheld[kind] ?? 0));
    const lags = partitions.map(({ lag }) => lag);
    const lag = lags.every((each) => each !== null) ? sum(lags) : null;
    const { webhooks, problem: outputProblem } = await waitingOutputOf(this.database, id);
    const problem = partitions.find(({ problem }) => problem)?.problem ?? outputProblem;
    return {
      name,
      stream,
      kind,
      consumer,
      paused,
      lag,
      problem,
      // A spec that cannot be read must not hide the rest, which says why the group waits.
      warnings:
        (await this.#checks
          .get(kind)?.(group)
          .catch((error: unknown) => [errorText(error)])) ?? [],
      partitions,
      idleWorkers,
      withheldCommands: withheldOf('command'),
      withheldPatches: withheldOf('patch'),
      withheldPublishes: withheldOf('publish'),
      withheldWebhookRows: withheldOf('webhook'),
      webhooks,
      ...counts,
    };
  }
}
