import { Inject, Injectable } from '@nestjs/common';
import type { JobChange, JobStart, NewJob } from '#core/api';
import { TidegateError } from '#core/base';
import { EARLIEST, hasOwnTimes, holdsRows, stepsLosingState, type Plan } from '#languages/stream-sql';
import type { StartPoint } from '#platform/kafka';
import { Database, type Sql } from '#platform/postgres';
import { Settings } from '#platform/settings';
import { ConsumerGroups, JOB_KIND, type GroupEntity } from '#streams/groups';
import { retarget } from '#streams/outbox';
import { Streams } from '#streams/streams';
import { actsOutside, planOf, specOf, streamOf, type JobSpec } from './job.js';
import { JobBinder, layoutOf, readingsOf, type BoundJob } from './job-binder.js';

/** From a time, reading begins so much earlier that the first windows are whole. */
function beginningAt(point: StartPoint, plan: Plan): { readFrom: StartPoint; outputFromMs: number | undefined } {
  if (!(point instanceof Date)) return { readFrom: point, outputFromMs: undefined };
  // The log is searched by arrival, and a fast clock's events arrive before their time.
  const lead = hasOwnTimes(plan) ? EARLIEST : 0;
  const reachMs = Math.ceil((lead + Math.max(...plan.nodes.map(({ reach }) => reach))) / 1000);
  return { readFrom: new Date(Math.max(0, point.getTime() - reachMs)), outputFromMs: point.getTime() };
}

export async function groupOfJob(groups: ConsumerGroups, name: string): Promise<GroupEntity> {
  const [group] = await groups.find({ kind: JOB_KIND, consumer: name });
  if (group) return group;
  throw new TidegateError('job.not_found', `There is no job "${name}".`);
}

/** The catalogue of jobs. Each is a consumer group of its name, whose spec holds the query. */
@Injectable()
export class Jobs {
  constructor(
    private readonly database: Database,
    private readonly groups: ConsumerGroups,
    private readonly streams: Streams,
    private readonly binder: JobBinder,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  async create({ name, start, commandsFromHistory, ...terms }: NewJob): Promise<void> {
    const { spec, plan, layout } = await this.binder.bind(terms);
    const usualStart = Object.values(spec.outputs).some(actsOutside) ? 'latest' : 'earliest';
    const { readFrom, outputFromMs } = beginningAt(start ?? usualStart, plan);
    const group = { name, kind: JOB_KIND, consumer: name, stream: layout.streams[0]!, commandsFromHistory };
    await this.groups.create({ ...group, spec: { ...spec, outputFromMs }, start: readFrom, layout });
  }

  /** What is not given stays. Inputs, outputs and functions stay by their names, as long as the query uses them. */
  async change(name: string, { state, ...changes }: JobChange): Promise<void> {
    const group = await groupOfJob(this.groups, name);
    const before = specOf(group);
    const { format, inputs, outputs, functions, outputFromMs, lateArrivalSeconds, ...kept } = before;
    const tolerance = changes.policy === 'exact' ? {} : { lateArrivalSeconds };
    const after = await this.binder.bind({ ...kept, ...tolerance, ...changes }, { inherited: before });
    const loss = await this.#lossOf(before, after);
    if (loss.reason && loss.holdsRows && !state) {
      throw new TidegateError(
        'job.conflict',
        `The job is unchanged. ${loss.reason} So its open windows and waiting rows would be dropped.`,
        'If that is meant, give the state as "reset". To build them anew, then start the job from an earlier time.',
        { member: 'state' },
      );
    }
    await this.#amend(group, { spec: { ...after.spec, outputFromMs } }, async (groups, sql) => {
      if (state ?? loss.reason) await groups.layOut(name, after.layout);
      for (const [alias, output] of Object.entries(after.spec.outputs))
        if ('webhook' in output) await retarget(sql, group.id, alias, output.webhook);
    });
  }

  async stop(name: string): Promise<void> {
    await this.groups.change((await groupOfJob(this.groups, name)).name, () => ({ paused: true }));
  }

  async start(name: string, { from, commandsFromHistory }: JobStart): Promise<void> {
    const group = await groupOfJob(this.groups, name);
    if (from === undefined && commandsFromHistory)
      throw new TidegateError('job.invalid', 'Commands from history need a point to start from.', 'Give "from".', {
        member: 'from',
      });
    if (from === undefined) return this.groups.change(name, () => ({ paused: false }));
    const spec = specOf(group);
    const { readFrom, outputFromMs } = beginningAt(from, planOf(spec, this.settings));
    await this.#amend(group, { paused: false, spec: { ...spec, outputFromMs } }, (groups) =>
      groups.move(name, { to: readFrom, state: 'reset', commandsFromHistory }),
    );
  }

  async delete(name: string): Promise<void> {
    await this.groups.delete((await groupOfJob(this.groups, name)).name);
  }

  /** In one transaction, and only if nobody has changed the job since it was read. */
  #amend(
    { name, id, revision }: GroupEntity,
    changes: { spec: JobSpec; paused?: boolean },
    more: (groups: ConsumerGroups, sql: Sql) => Promise<void>,
  ): Promise<void> {
    return this.database.transaction(async (sql) => {
      const groups = this.groups.within(sql);
      await groups.change(name, (now) => {
        if (now.id === id && now.revision === revision) return changes;
        throw new TidegateError('job.conflict', 'The job was changed meanwhile.', 'Try again.');
      });
      await more(groups, sql);
    });
  }

  /** Why the new version cannot take over the state, if it cannot. */
  async #lossOf(
    before: JobSpec,
    { spec, plan, layout }: BoundJob,
  ): Promise<{ reason: string | undefined; holdsRows: boolean }> {
    const earlier = planOf(before, this.settings);
    const { streams, isOneTask } = layoutOf(earlier, await readingsOf(earlier, before, this.streams));
    const meaning = ({ policy = 'exact', timeZone, ignoreCase = false }: JobSpec) =>
      [policy, timeZone, ignoreCase].join();
    const keysOf = ({ inputs }: Plan) => inputs.map(({ keyPath }) => keyPath).join();
    const [lost] = stepsLosingState(earlier, plan);
    const isRebound = earlier.inputs.some(({ name }) => streamOf(name, before) !== streamOf(name, spec));
    const reason = [
      (isRebound || streams.toSorted().join() !== layout.streams.toSorted().join()) && 'It would read other streams.',
      (isOneTask !== layout.isOneTask || (!isOneTask && keysOf(earlier) !== keysOf(plan))) &&
        'It would be split into other tasks.',
      meaning(before) !== meaning(spec) && 'Its policy, time zone or letter case would differ.',
      lost !== undefined && `The step "${lost}" would keep other state.`,
    ].find((reason) => reason !== false);
    return { reason, holdsRows: earlier.nodes.some(holdsRows) };
  }
}
