import { Inject, Injectable } from '@nestjs/common';
import type { ChangeOptions, DefinitionFilter, DefinitionInput, DefinitionView, Loss } from '#core/api';
import { exactJson, retry, TidegateError } from '#core/base';
import { assertSound, columnsOf, identifierFor, type Definition } from '#core/definitions';
import { DEFINITION_STREAM_PREFIX } from '#platform/kafka';
import { Database, hasDependents, isLockRefused, type Sql } from '#platform/postgres';
import { Settings } from '#platform/settings';
import { ConsumerGroups } from '#streams/groups';
import { DEFINITION_KIND, DefinitionCatalog, Streams, type NewVersion, type StoredDefinition } from '#streams/streams';
import { DefinitionChange } from './definition-change.js';
import { createGroup, groupsOf, slugOf } from './definition-groups.js';
import { lossOfChanging, lossOfDeleting } from './definition-loss.js';
import { matches, viewOf } from './definition-view.js';
import { createTable, dropTable } from './table-changes.js';

const DEFAULT_PARTITIONS = 4;
/** While a change waits for a table, every reader and writer waits behind it. So it waits briefly, and often. */
const LOCK = { wait: '1s', giveUpMs: 20_000 };

/** Creates, changes and deletes definitions, each with its stream, groups, table and views. */
@Injectable()
export class Definitions {
  constructor(
    private readonly database: Database,
    private readonly catalog: DefinitionCatalog,
    private readonly streams: Streams,
    private readonly groups: ConsumerGroups,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  async create(input: DefinitionInput): Promise<DefinitionView> {
    const definition = this.#checked(input, input.partitions ?? DEFAULT_PARTITIONS);
    const { name, partitions, retentionDays, properties, feeds = [] } = definition;
    for (const feed of feeds) await this.streams.get(feed.stream);

    await this.database.longTransaction(async (sql) => {
      const [{ id }] = (await sql.rows(`SELECT nextval('definitions_id_seq') AS id`)) as unknown as [{ id: number }];
      // With the id in its name, the stream of a new definition never holds the events of a deleted one.
      const stream = `${DEFINITION_STREAM_PREFIX}${slugOf(name)}-${id}`;
      await this.streams.within(sql).create({ name: stream, partitions: partitions!, retentionDays, definition: name });
      const setName = await freeSetName(sql, name);
      const stored: NewVersion = {
        id,
        stream,
        setName,
        version: 1,
        baseVersion: 1,
        definition,
        columns: columnsOf(properties),
      };
      await this.catalog.save(sql, stored);
      if (definition.dataSet) await createTable(sql, stored);
      for (const feed of [undefined, ...feeds]) await createGroup(this.groups.within(sql), stored, feed);
    });
    return this.get(name);
  }

  async list(filter: DefinitionFilter): Promise<DefinitionView[]> {
    return this.#views((await this.catalog.list()).filter(({ definition }) => matches(definition, filter)));
  }

  async get(name: string): Promise<DefinitionView> {
    return (await this.#views([await this.catalog.get(name)]))[0]!;
  }

  /** Posting goes on meanwhile. */
  async change(name: string, input: DefinitionInput, { allowLoss = false }: ChangeOptions): Promise<DefinitionView> {
    await this.#locked(name, async (sql, before) => {
      const { partitions, retentionDays } = before.definition;
      if (input.name !== before.name) throw fixed(`The name is "${before.name}", not "${input.name}".`);
      if ((input.partitions ?? partitions) !== partitions) throw fixed(`The stream has ${partitions} partitions.`);
      const wanted = this.#checked(input, partitions!, before.stream);
      if (exactJson(wanted) === exactJson(before.definition)) return;

      const change = new DefinitionChange(sql, this.groups.within(sql), this.streams, before, wanted);
      await this.catalog.save(sql, await change.apply(allowLoss));
      if (wanted.retentionDays !== retentionDays)
        await this.streams.within(sql).changeRetention(before.stream, wanted.retentionDays);
    });
    return this.get(name);
  }

  /** Gives the loss of that change or, without one, of deleting the definition. */
  async loss(name: string, change?: DefinitionInput): Promise<Loss> {
    const stored = await this.catalog.get(name);
    const groups = groupsOf(await this.groups.find({ kind: DEFINITION_KIND }), stored.name);
    return this.database.longTransaction((sql) => {
      const holdings = { sql, streams: this.streams, stored, groups };
      return change ? lossOfChanging(holdings, change) : lossOfDeleting(holdings);
    });
  }

  delete(name: string): Promise<void> {
    return this.#locked(name, async (sql, stored) => {
      const groups = this.groups.within(sql);
      for (const group of groupsOf(await groups.find({ kind: DEFINITION_KIND }), stored.name))
        await groups.delete(group.name);
      if (stored.definition.dataSet) await dropTable(sql, stored);
      await sql.rows('DELETE FROM definitions WHERE id = $1', [stored.id]);
      await this.streams.within(sql).remove(stored.stream);
    });
  }

  #checked(
    { status, notes, etag, usedBy, partitions: _given, ...given }: DefinitionInput,
    partitions: number,
    ownStream?: string,
  ): Definition {
    const definition = { ...given, partitions };
    assertSound(definition, this.settings.maxDefinitionProperties);
    if (definition.feeds?.some(({ stream }) => stream === definition.name || stream === ownStream)) {
      throw new TidegateError('definition.invalid', 'A definition cannot be fed from its own stream.');
    }
    return definition;
  }

  async #views(definitions: readonly StoredDefinition[]): Promise<DefinitionView[]> {
    const groups = await this.groups.find({ kind: DEFINITION_KIND });
    return definitions.map((stored) =>
      viewOf(
        stored,
        groupsOf(groups, stored.name).map(({ name }) => name),
      ),
    );
  }

  async #locked(name: string, work: (sql: Sql, current: StoredDefinition) => Promise<void>): Promise<void> {
    const { id } = await this.catalog.get(name);
    const attempt = () =>
      this.database.longTransaction(async (sql) => {
        await sql.rows(`SET LOCAL lock_timeout = '${LOCK.wait}'`);
        await sql.rows('SELECT FROM definitions WHERE id = $1 FOR NO KEY UPDATE', [id]);
        await work(sql, await this.catalog.get(name, sql));
      });
    const onFailure = (error: unknown) => {
      if (!isLockRefused(error)) throw error;
    };
    await retry(attempt, { signal: AbortSignal.timeout(LOCK.giveUpMs), onFailure }).catch((error) => {
      if (isLockRefused(error))
        throw conflict('A long query or transaction is using the data set.', 'Try again once it has ended.');
      throw hasDependents(error)
        ? conflict('Views of your own in Postgres depend on the data set.', 'Drop them first.')
        : error;
    });
  }
}

async function freeSetName(sql: Sql, name: string): Promise<string> {
  await sql.rows(`SELECT pg_advisory_xact_lock(hashtext('tidegate set names'))`);
  const taken = new Set(
    (await sql.rows<{ name: string }>('SELECT set_name AS name FROM definitions')).map(({ name }) => name),
  );
  const setName = identifierFor(name, (candidate) => taken.has(candidate));
  // An address takes either name, so they must never lead to two data sets.
  if (taken.has(name))
    throw new TidegateError('definition.exists', `Another definition's data set is named "${name}" already.`);
  return setName;
}

const conflict = (message: string, remedy: string) =>
  new TidegateError('definition.conflict', `The definition is unchanged. ${message}`, remedy);
const fixed = (message: string) => conflict(message, 'That is fixed at creation.');
