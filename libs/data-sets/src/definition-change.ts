import type { ConsumerGroups, GroupEntity } from '#consumer-groups';
import type { Sql } from '#database';
import { DEFINITION_KIND, type NewVersion, type StoredDefinition } from '#definition-catalog';
import { breakingChanges, columnsOf, type Definition } from '#definitions';
import type { EventLog } from '#event-log';
import { TidegateError } from '#foundation';
import { createGroup, groupsOf, specOf } from './definition-groups.js';
import { createTable, dropTable, extendTable, hasRows } from './table-changes.js';

const DAY_MS = 86_400_000;
const REASONS_SHOWN = 10;

/** The step from one version of a definition to the next, within a transaction that has locked it. */
export class DefinitionChange {
  #groups: GroupEntity[] = [];

  constructor(
    private readonly sql: Sql,
    private readonly groups: ConsumerGroups,
    private readonly eventLog: EventLog,
    private readonly before: StoredDefinition,
    private readonly wanted: Definition,
  ) {}

  async apply(allowLoss: boolean): Promise<NewVersion> {
    const { before, wanted } = this;
    // From here on no worker can commit a row under the old version, so what is found stored is all there is.
    this.#groups = groupsOf(await this.groups.find({ kind: DEFINITION_KIND }), before.name);
    for (const { name } of this.#groups) await this.groups.change(name, () => ({}));

    const breaks = breakingChanges(before.definition, wanted);
    if (breaks.length > 0 && ((await hasRows(this.sql, before)) || (await this.#streamHasEvents()))) {
      throw refused(breaks, 'Add a property under a new name, or create a new definition.');
    }
    const losses = allowLoss ? [] : await this.#losses();
    if (losses.length > 0) throw refused(losses, 'If that is meant, give allowLoss (--allow-loss).');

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
    for (const { name } of this.#droppedFeeds) await this.groups.delete(name);
    for (const feed of wanted.feeds ?? []) {
      if (!this.#groups.some((group) => specOf(group).feed === feed.stream))
        await createGroup(this.groups, after, feed);
    }
    return after;
  }

  async #changeTable(after: NewVersion, isFresh: boolean): Promise<void> {
    const { sql, before } = this;
    const [had, has] = [before.definition.dataSet, after.definition.dataSet];
    if (had && has && !isFresh) return extendTable(sql, before, after);
    if (had) await dropTable(sql, before);
    if (has) await createTable(sql, after);
    if (has && !had) await this.groups.move(this.#groups[0]!.name, { to: 'earliest', commandsFromHistory: false });
  }

  get #droppedFeeds(): GroupEntity[] {
    return this.#groups
      .slice(1)
      .filter((group) => !this.wanted.feeds?.some(({ stream }) => stream === specOf(group).feed));
  }

  async #losses(): Promise<string[]> {
    const { sql, before, wanted } = this;
    const isShorter = (days: number | null | undefined, than: number | null | undefined): days is number =>
      (days ?? Infinity) < (than ?? Infinity);
    const [streamDays, rowDays] = [wanted.retentionDays, wanted.dataSet?.retentionDays];
    const losses: string[] = [];
    if (!wanted.dataSet && (await hasRows(sql, before))) losses.push('Without "dataSet", its rows would be deleted.');
    if (isShorter(rowDays, before.definition.dataSet?.retentionDays) && (await hasRows(sql, before, rowDays))) {
      losses.push(`The data set has rows older than ${rowDays} days, which would be deleted.`);
    }
    if (isShorter(streamDays, before.definition.retentionDays) && (await this.#streamHasEvents(streamDays))) {
      losses.push(`The stream has events older than ${streamDays} days, which would be deleted.`);
    }
    for (const group of this.#droppedFeeds) {
      const letters = await sql.rows('SELECT FROM dead_letters WHERE group_id = $1 LIMIT 1', [group.id]);
      if (letters.length > 0)
        losses.push(`The feed from "${specOf(group).feed}" has dead letters, which would be deleted.`);
    }
    return losses;
  }

  async #streamHasEvents(olderThanDays?: number): Promise<boolean> {
    const { stream } = this.before;
    const starts = await this.eventLog.offsetsAt(stream, 'earliest');
    const ends = await this.eventLog.offsetsAt(
      stream,
      olderThanDays ? new Date(Date.now() - olderThanDays * DAY_MS) : 'latest',
    );
    return ends.some((end, partition) => end > starts[partition]!);
  }
}

const refused = (reasons: readonly string[], remedy: string) =>
  new TidegateError(
    'definition.conflict',
    `The definition is unchanged. ${reasons.slice(0, REASONS_SHOWN).join(' ')}`,
    remedy,
  );
