import { Inject, Injectable } from '@nestjs/common';
import { groupNameOf, type NewRoute, type RouteChange, type RouteView, type TrialResult } from '#core/api';
import { sum, TidegateError } from '#core/base';
import { readTwins } from '#devices/registry';
import { Database } from '#platform/postgres';
import { Settings } from '#platform/settings';
import { ConsumerGroups, GroupViews, ROUTE_KIND, type GroupEntity } from '#streams/groups';
import { Streams } from '#streams/streams';
import { conditionOf } from './condition.js';
import { countsOf, type RouteSpec } from './route.js';
import { messageOf, type Trial } from './trial.js';

const MAX_ROUTES = 100;

/** The catalogue of routes. Each is a consumer group whose spec has a condition and a target. */
@Injectable()
export class Routes {
  constructor(
    private readonly database: Database,
    private readonly groups: ConsumerGroups,
    private readonly views: GroupViews,
    private readonly streams: Streams,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  async create({ name, source, start, ...terms }: NewRoute): Promise<RouteView> {
    const spec = await this.#checked(terms);
    if ((await this.groups.find({ kind: ROUTE_KIND })).length >= MAX_ROUTES)
      throw new TidegateError('route.conflict', `A hub has at most ${MAX_ROUTES} routes.`, 'Join conditions with OR.');
    await this.groups.create({
      name: groupNameOf(name),
      kind: ROUTE_KIND,
      consumer: name,
      stream: source,
      spec,
      start,
      commandsFromHistory: false,
    });
    return this.get(name);
  }

  async list(): Promise<RouteView[]> {
    const views = [];
    for (const group of await this.groups.find({ kind: ROUTE_KIND })) views.push(await this.#view(group));
    return views;
  }

  async get(name: string): Promise<RouteView> {
    return this.#view(await this.#group(name));
  }

  /** It goes on where it was. In another source it begins at the end. */
  async replace(name: string, { name: named = name, source, ...terms }: RouteChange): Promise<RouteView> {
    if (named !== name)
      throw new TidegateError('route.invalid', `The body has the name "${named}", and the path "${name}".`);
    const group = await this.#group(name);
    const spec = await this.#checked(terms);
    await this.database.transaction(async (sql) => {
      const groups = this.groups.within(sql);
      if (source !== group.stream) await groups.layOut(group.name, { streams: [source], isOneTask: false });
      await groups.change(group.name, () => ({ spec }));
    });
    return this.get(name);
  }

  async delete(name: string): Promise<void> {
    await this.groups.delete((await this.#group(name)).name);
  }

  async try({ condition, message: sample, twin }: Trial): Promise<TrialResult> {
    const { evaluate, readsTwin } = conditionOf(condition, this.settings);
    const message = messageOf(sample, this.settings.maxJsonDepth);
    if (readsTwin) message.twin = twin ?? (await readTwins(this.database, [message.clientId])).get(message.clientId);
    const value = evaluate(message);
    return { matches: value === true, result: typeof value === 'boolean' ? `${value}` : 'undefined' };
  }

  async #checked({ condition, target }: RouteSpec): Promise<RouteSpec> {
    conditionOf(condition, this.settings);
    await this.streams.get(target).catch((error: unknown) => {
      if (!(error instanceof TidegateError && error.kind === 'not_found')) throw error;
      throw new TidegateError(
        'route.invalid',
        `There is no stream or definition "${target}".`,
        'Create a stream or a definition of that name.',
        { member: 'target', subject: target },
      );
    });
    return { condition, target };
  }

  async #group(name: string): Promise<GroupEntity> {
    const [group] = await this.groups.find({ kind: ROUTE_KIND, consumer: name });
    if (group) return group;
    throw new TidegateError('route.not_found', `There is no route "${name}".`);
  }

  async #view({ id, name, consumer, stream, spec }: GroupEntity): Promise<RouteView> {
    // The counts are read last, so that with no lag they are whole.
    const { lag, problem } = await this.views.get(name);
    const states = await this.database.rows<{ value: Buffer }>('SELECT value FROM task_state WHERE group_id = $1', [
      id,
    ]);
    const counts = states.map(({ value }) => countsOf(value));
    return {
      name: consumer,
      source: stream as RouteView['source'],
      ...(spec as RouteSpec),
      matched: sum(counts.map(({ matched }) => matched)),
      unmatched: sum(counts.map(({ unmatched }) => unmatched)),
      lag,
      problem,
      consumerGroup: name,
    };
  }
}
