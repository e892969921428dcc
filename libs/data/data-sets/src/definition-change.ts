import { itemAt, TidegateError } from '#core/base';
import { breakingChanges, columnsOf, type Definition } from '#core/definitions';
import type { Sql } from '#platform/postgres';
import { DEFINITION_KIND, type ConsumerGroups, type GroupEntity } from '#streams/groups';
import type { Streams } from '#streams/streams';
import type { NewVersion, StoredDefinition } from './catalog.js';
import { createGroup, droppedFeeds, groupsOf, specOf } from './definition-groups.js';
import { lossOfChanging } from './definition-loss.js';
import { createTables, dropTables, extendTables, holdsData } from './tables/table-changes.js';
import { recordChange } from './versions/recording.js';

const REASONS_SHOWN = 10;

/** This is the step from one version of a definition to the next, within a transaction that has locked it. */
export class DefinitionChange {
  #groups: GroupEntity[] = [];

  constructor(
    private readonly sql: Sql,
    private readonly groups: ConsumerGroups,
    private readonly streams: Streams,
    private readonly before: StoredDefinition,
    private readonly wanted: Definition,
  ) {}

  async apply(allowLoss: boolean): Promise<NewVersion> {
    const { sql, streams, before, wanted } = this;
    // From here on no worker can commit a row under the old version, so what is found stored is all there is.
    this.#groups = groupsOf(await this.groups.find({ kind: DEFINITION_KIND }), before.name);
    for (const { name } of this.#groups) await this.groups.change(name, () => ({}));

    const breaks = breakingChanges(before.definition, wanted);
    if (breaks.length > 0 && ((await holdsData(sql, before)) || (await streams.countEvents(before.stream)) > 0)) {
      throw refused(breaks, 'Add a property under a new name, or create a new definition.');
    }
    if (!allowLoss) {
      const { summary } = await lossOfChanging({ sql, streams, stored: before, groups: this.#groups }, wanted);
      if (summary)
        throw refused([`The change would drop ${summary}.`], 'If that is meant, give allowLoss.', 'allowLoss');
    }

    const version = before.version + 1;
    const isFresh = breaks.length > 0;
    const after = {
      ...before,
      version,
      baseVersion: isFresh ? version : before.baseVersion,
      definition: wanted,
      columns: columnsOf(wanted.properties, isFresh ? [] : before.columns),
    };
    await this.#changeTable(after, isFresh);
    await recordChange(sql, before, after);
    for (const { name } of droppedFeeds(this.#groups, wanted)) await this.groups.delete(name);
    for (const feed of wanted.feeds ?? []) {
      if (!this.#groups.some((group) => specOf(group).feed === feed.stream))
        await createGroup(this.groups, after, feed);
    }
    return after;
  }

  async #changeTable(after: NewVersion, isFresh: boolean): Promise<void> {
    const { sql, before } = this;
    const had = before.definition.dataSet;
    const has = after.definition.dataSet;
    if (had && has && !isFresh) return extendTables(sql, before, after);
    if (had) await dropTables(sql, before);
    if (has) await createTables(sql, after);
    if (has && !had)
      await this.groups.move(itemAt(this.#groups, 0).name, { to: 'earliest', commandsFromHistory: false });
  }
}

const refused = (reasons: readonly string[], remedy: string, member?: string) =>
  new TidegateError(
    'definition.conflict',
    `The definition is unchanged. ${reasons.slice(0, REASONS_SHOWN).join(' ')}`,
    remedy,
    { member },
  );
