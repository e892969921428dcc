import { createHash } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import { streamWrittenBy, type GroupView, type JobView } from '#core/api';
import { explain, holdsRows, type Plan } from '#languages/stream-sql';
import { EventLog } from '#platform/kafka';
import { Database } from '#platform/postgres';
import { Settings } from '#platform/settings';
import { ConsumerGroups, GroupViews, JOB_KIND, type GroupEntity } from '#streams/groups';
import { isSamePartition } from '#streams/leases';
import { Streams } from '#streams/streams';
import { planOf, specOf } from './job.js';
import { sumUp } from './job-status.js';
import { nextArrivalMs, savedTasks, watermarkOf, type SavedTask } from './task-progress.js';

function stateOf(
  { paused, partitions, problem }: GroupView,
  halt: string | undefined,
): Pick<JobView['status'], 'state' | 'problem'> {
  if (paused || halt) return { state: paused ? 'stopped' : 'halted', problem: halt ?? null };
  const state = problem ? 'waiting' : partitions.every(({ owner }) => owner) ? 'running' : 'starting';
  return { state, problem };
}

const summaryOf = ({ text, ...options }: { text: string }) => ({
  ...options,
  bytes: Buffer.byteLength(text),
  sha256: createHash('sha256').update(text).digest('hex'),
});

@Injectable()
export class JobViews {
  constructor(
    private readonly database: Database,
    private readonly groups: ConsumerGroups,
    private readonly groupViews: GroupViews,
    private readonly eventLog: EventLog,
    @Inject(Settings) private readonly settings: Settings,
    streams: Streams,
  ) {
    groupViews.warnOf(JOB_KIND, async (group) => {
      const warnings = [];
      for (const name of Object.values(specOf(group).outputs).flatMap((output) => streamWrittenBy(output) ?? []))
        if (!(await streams.has(name))) warnings.push(`Its output "${name}" does not exist.`);
      return warnings;
    });
  }

  async get(name: string): Promise<JobView> {
    return this.#view(await this.groups.of(JOB_KIND, name));
  }

  async list(): Promise<JobView[]> {
    const views = [];
    for (const group of await this.groups.find({ kind: JOB_KIND })) views.push(await this.#view(group));
    return views;
  }

  /** A busy query with no windows always has a lag and holds no row, so for that Kafka is not asked. */
  async #boundOf(task: SavedTask, { stream: only, partitions }: GroupView, { nodes }: Plan): Promise<number> {
    const own = partitions.filter(({ stream = only, partition }) =>
      task.positions.some((position) => isSamePartition(position, { stream, partition })),
    );
    if (own.every(({ lag }) => lag === 0)) return Infinity;
    if (!nodes.some(holdsRows) || own.some(({ lag }) => lag === null)) return -Infinity;
    return nextArrivalMs(task, this.eventLog).catch(() => -Infinity);
  }

  async #view(entity: GroupEntity): Promise<JobView> {
    const { format, outputFromMs, ...terms } = specOf(entity);
    const planned = planOf(terms, this.settings);
    const plan = explain(planned);
    const group = await this.groupViews.get(entity.name);
    const tasks = await savedTasks(this.database, entity.id);
    const [halt] = await this.database.rows<{ problem: string }>(
      'SELECT problem FROM tasks WHERE group_id = $1 AND problem IS NOT NULL AND problem_halts ORDER BY task LIMIT 1',
      [entity.id],
    );
    const { lastError, ...counts } = sumUp(
      plan.steps.map(({ name }) => name),
      tasks.flatMap(({ status }) => status ?? []),
    );
    const { deadLetters, withheldCommands, withheldWebhookRows, undeliverableCommands, webhooks } = group;
    const inputs = Object.entries(terms.inputs).map(
      ([alias, input]) => [alias, 'file' in input ? { file: summaryOf(input.file) } : input] as const,
    );
    return {
      name: entity.name,
      ...terms,
      inputs: Object.fromEntries(inputs),
      plan,
      status: {
        ...stateOf(group, halt?.problem),
        lag: group.lag,
        watermark: await watermarkOf(tasks, (task) => this.#boundOf(task, group, planned)),
        ...counts,
        lastError: lastError && { step: lastError.step, reason: lastError.reason, time: new Date(lastError.arrivalMs) },
        warnings: group.warnings,
        deadLetters,
        latestDeadLetterReason: group.latestDeadLetterReason,
        expiredDeadLetters: group.expiredDeadLetters,
        expiredWebhookRows: group.expiredWebhookRows,
        withheldCommands,
        withheldPublishes: group.withheldPublishes,
        withheldWebhookRows,
        undeliverableCommands,
        webhooks,
      },
    };
  }
}
