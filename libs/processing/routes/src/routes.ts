import { Inject, Injectable } from '@nestjs/common';
import {
  groupNameOf,
  ROUTE,
  type Loss,
  type NewRoute,
  type RouteChange,
  type RouteView,
  type TrialResult,
} from '#core/api';
import { sum, TidegateError } from '#core/base';
import { readTwins } from '#devices/registry';
import { Database, type Sql } from '#platform/postgres';
import { blameQuery, type ResourceStore, type Stored, type Transaction } from '#platform/resources';
import { Settings } from '#platform/settings';
import { ConsumerGroups, GroupViews, ROUTE_KIND, type GroupEntity } from '#streams/groups';
import { lossOf, Streams } from '#streams/streams';
import { conditionOf } from './condition.js';
import { Message, senderOf } from '#streams/conditions';
import { countsOf, type RouteSpec } from './route.js';
import { recordOf, type Trial } from './trial.js';

const MAX_ROUTES = 100;

/** The catalogue of routes. Each is a consumer group whose spec has a condition and a target. */
@Injectable()
export class Routes implements ResourceStore<typeof ROUTE> {
  readonly kind = ROUTE;

  constructor(
    private readonly database: Database,
    private readonly groups: ConsumerGroups,
    private readonly views: GroupViews,
    private readonly streams: Streams,
    @Inject(Settings) private readonly settings: Settings,
  ) {
    views.warnOf(ROUTE_KIND, async ({ spec }) => {
      const { target } = spec as RouteSpec;
      return (await streams.has(target)) ? [] : [`Its target "${target}" does not exist.`];
    });
  }

  async read(sql: Sql): Promise<Stored<Omit<NewRoute, 'start'>>[]> {
    const groups = await this.groups.within(sql).find({ kind: ROUTE_KIND });
    const nameInFile = await this.streams.within(sql).namesInFile();
    return groups
      .map(termsOf)
      .map((terms) => ({ name: terms.name, resource: { ...terms, target: nameInFile(terms.target) } }));
  }

  async resolve(_: Sql, wanted: NewRoute): Promise<NewRoute> {
    await blameQuery('condition', () => conditionOf(wanted.condition, this.settings));
    return wanted;
  }

  async create({ sql }: Transaction, { name, source, start, ...terms }: NewRoute): Promise<void> {
    const groups = this.groups.within(sql);
    const spec = await this.#checked(sql, terms);
    if ((await groups.find({ kind: ROUTE_KIND })).length >= MAX_ROUTES)
      throw new TidegateError('route.conflict', `A hub has at most ${MAX_ROUTES} routes.`, 'Join conditions with OR.');
    await groups.create({
      name: groupNameOf(name),
      kind: ROUTE_KIND,
      consumer: name,
      stream: source,
      spec,
      start,
      commandsFromHistory: false,
    });
  }

  async list(): Promise<RouteView[]> {
    const views = [];
    for (const group of await this.groups.find({ kind: ROUTE_KIND })) views.push(await this.#view(group));
    return views;
  }

  async get(name: string): Promise<RouteView> {
    return this.#view(await this.groups.of(ROUTE_KIND, name));
  }

  /** It goes on where it was. In another source it begins at the end. */
  async update(
    { sql }: Transaction,
    name: string,
    { name: named = name, source, ...terms }: RouteChange,
  ): Promise<void> {
    if (named !== name)
      throw new TidegateError('route.invalid', `The body has the name "${named}", and the path "${name}".`);
    const groups = this.groups.within(sql);
    const group = await groups.of(ROUTE_KIND, name);
    const spec = await this.#checked(sql, terms);
    if (source !== group.stream) await groups.layOut(group.name, { streams: [source], isOneTask: false });
    await groups.change(group.name, () => ({ spec }));
  }

  async delete({ sql }: Transaction, name: string): Promise<void> {
    const groups = this.groups.within(sql);
    await groups.delete((await groups.of(ROUTE_KIND, name)).name);
  }

  async loss(sql: Sql, name: string, change?: RouteChange): Promise<Loss> {
    return change ? lossOf({}) : this.groups.within(sql).loss({ kind: ROUTE_KIND, consumer: name });
  }

  async try({ condition, message: sample, twin }: Trial): Promise<TrialResult> {
    const { on, readsTwin } = conditionOf(condition, this.settings);
    const record = recordOf(sample);
    const sender = senderOf(record);
    const message = new Message(this.settings.maxJsonDepth);
    if (readsTwin) message.twins = twin ? new Map([[sender, twin]]) : await readTwins(this.database, [sender]);
    const evaluate = on(message);
    message.show(record);
    const value = evaluate();
    return { matches: value === true, result: typeof value === 'boolean' ? `${value}` : 'undefined' };
  }

  async #checked(sql: Sql, { condition, target }: RouteSpec): Promise<RouteSpec> {
    conditionOf(condition, this.settings);
    if (!(await this.streams.within(sql).has(target)))
      throw new TidegateError(
        'route.invalid',
        `There is no stream or definition "${target}".`,
        'Create a stream or a definition of that name.',
        { member: 'target', subject: target },
      );
    return { condition, target };
  }

  async #view(group: GroupEntity): Promise<RouteView> {
    const { id, name } = group;
    // The counts are read last, so that with no lag they are whole.
    const { lag, problem, warnings } = await this.views.get(name);
    const states = await this.database.rows<{ value: Buffer }>('SELECT value FROM task_state WHERE group_id = $1', [
      id,
    ]);
    const counts = states.map(({ value }) => countsOf(value));
    return {
      ...termsOf(group),
      matched: sum(counts.map(({ matched }) => matched)),
      unmatched: sum(counts.map(({ unmatched }) => unmatched)),
      lag,
      problem,
      warnings,
      consumerGroup: name,
    };
  }
}

function termsOf({ consumer, stream, spec }: GroupEntity): Omit<NewRoute, 'start'> {
  return { name: consumer, source: stream as NewRoute['source'], ...(spec as RouteSpec) };
}
