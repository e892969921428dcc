import { randomBytes } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import { ALARM_RULE, channelsOf, type AlarmRuleChange, type AlarmRuleView, type NewAlarmRule } from '#core/api';
import { didYouMean, TidegateError } from '#core/base';
import { isKeyedByDevice } from '#core/events';
import { devicesMatching } from '#devices/registry';
import { Database, type Sql } from '#platform/postgres';
import type { ResourceStore, Stored, Transaction } from '#platform/resources';
import { Settings } from '#platform/settings';
import { Channels } from '#processing/channels';
import { ALARMS_KIND, ConsumerGroups, GroupViews, type GroupEntity } from '#streams/groups';
import { Streams } from '#streams/streams';
import { IS_SHELVED } from '../alarms/alarm-view.js';
import { ALARMS_CHANNEL, endAlarms } from '../alarms/saving.js';
import { warningsOf, type Doubts } from '../rules/doubts.js';
import { invalidRule, parseRule, routingOf, type AlarmsSpec, type StoredRule } from '../rules/rule.js';
import { TwinFacts } from '../rules/twin-facts.js';
import { Watcher } from '../rules/watcher.js';
import { DOUBTS_KEY, doubtsIn } from '../running/stored-state.js';

const MAX_RULES = 500;
const GROUP_PREFIX = 'alarms-';

interface Placed {
  readonly group: GroupEntity;
  readonly rule: StoredRule;
}

const rulesOf = ({ spec }: GroupEntity) => (spec as AlarmsSpec).rules;
const newId = () => randomBytes(6).toString('base64url');

/** The catalogue of alarm rules. Those of one stream are the spec of one consumer group, so they share its read. */
@Injectable()
export class AlarmRules implements ResourceStore<typeof ALARM_RULE> {
  readonly kind = ALARM_RULE;

  constructor(
    private readonly database: Database,
    private readonly groups: ConsumerGroups,
    private readonly views: GroupViews,
    private readonly streams: Streams,
    private readonly channels: Channels,
    @Inject(Settings) private readonly settings: Settings,
  ) {
    views.warnOf(ALARMS_KIND, async (group) =>
      [...(await this.#warningsByRule(group))].flatMap(([name, all]) =>
        all.map((warning) => `Rule "${name}": ${warning}`),
      ),
    );
  }

  async read(sql: Sql): Promise<Stored<NewAlarmRule>[]> {
    return (await this.#all(sql)).map(({ rule: { terms } }) => ({ name: terms.name, resource: terms }));
  }

  resolve(_: Sql, wanted: NewAlarmRule): NewAlarmRule {
    this.check(wanted);
    return wanted;
  }

  /** Finds the faults that a rule has by itself. */
  check(terms: NewAlarmRule): void {
    if (terms.deviceField && isKeyedByDevice(terms.stream))
      throw invalidRule(
        'deviceField',
        `Each event of ${terms.stream} has its device.`,
        'A decoder can tell apart the devices behind a gateway.',
      );
    const facts = new TwinFacts(async () => []);
    new Watcher({
      rules: [{ id: '', terms, sinceMs: 0 }],
      isOfDevices: false,
      facts,
      limits: this.settings,
      onStep() {},
    });
  }

  /** Says why a rule may never raise an alarm. */
  async warningsOf(terms: NewAlarmRule, doubts: readonly Doubts[]): Promise<string[]> {
    const { devices } = parseRule(terms, this.settings);
    const coversNone = devices && (await devicesMatching(this.database, devices, 1)).length === 0;
    return [...(coversNone ? [`No enabled device meets ${terms.devices}.`] : []), ...warningsOf(doubts)];
  }

  async list(): Promise<AlarmRuleView[]> {
    const views = [];
    for (const group of await this.groups.find({ kind: ALARMS_KIND })) views.push(...(await this.#viewsOf(group)));
    return views.sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  async get(name: string): Promise<AlarmRuleView> {
    const { group } = await this.#find(this.database, name);
    const view = (await this.#viewsOf(group)).find((each) => each.name === name);
    return view ?? this.get(name);
  }

  async create({ sql }: Transaction, given: NewAlarmRule): Promise<void> {
    const all = await this.#all(sql);
    if (all.some(({ rule }) => rule.terms.name === given.name))
      throw new TidegateError('alarm-rule.exists', `An alarm rule named "${given.name}" exists already.`);
    if (all.length >= MAX_RULES)
      throw new TidegateError(
        'alarm-rule.conflict',
        `A hub has at most ${MAX_RULES} alarm rules.`,
        "Take each device's limit from its twin.",
      );
    const { terms, stream } = await this.#checked(sql, given);
    const groups = this.groups.within(sql);
    const [group] = await groups.find({ kind: ALARMS_KIND, consumer: stream });
    const name = group?.name ?? (GROUP_PREFIX + stream).slice(0, 64);
    if (!group) {
      const layout = { streams: [stream], isOneTask: !isKeyedByDevice(stream) };
      await groups.create({
        name,
        kind: ALARMS_KIND,
        consumer: stream,
        stream,
        spec: {},
        start: 'latest',
        layout,
        commandsFromHistory: false,
      });
    }
    const rule = { id: newId(), terms, sinceMs: (await sql.value<Date>('SELECT clock_timestamp()')).getTime() };
    const { partitions } = await this.streams.within(sql).get(stream);
    await groups.change(name, () => ({ spec: { partitions, rules: [...(group ? rulesOf(group) : []), rule] } }));
  }

  /** Its alarms and timers stay, unless it changes from a condition to silence or names its devices in another way. */
  async update({ sql }: Transaction, name: string, change: AlarmRuleChange): Promise<void> {
    if ((change.name ?? name) !== name)
      throw invalidRule('name', `The body has the name "${change.name}", and the path "${name}".`);
    const { group, rule } = await this.#find(sql, name);
    const { terms, stream } = await this.#checked(sql, { ...change, name });
    if (stream !== group.stream)
      throw invalidRule('stream', `The rule reads "${rule.terms.stream}", and that cannot change.`, 'Make a new rule.');
    const isOther = !terms.when !== !rule.terms.when || terms.deviceField !== rule.terms.deviceField;
    const changed = { ...rule, terms, id: isOther ? newId() : rule.id };
    await this.#store(
      sql,
      group,
      rulesOf(group).map((each) => (each.id === rule.id ? changed : each)),
    );
    if (isOther)
      return endAlarms(sql, 'The rule was changed to another kind.', 'group_id = $1 AND rule = $2', [group.id, name]);
    await sql.rows(
      `UPDATE alarms SET routing = $3::text::json, notice_due_at = now() WHERE id = ANY(ARRAY(
         SELECT id FROM alarms WHERE group_id = $1 AND rule = $2 AND cleared_at IS NULL AND routing::text <> $3
         ORDER BY id FOR NO KEY UPDATE))`,
      [group.id, name, JSON.stringify(routingOf(terms))],
    );
    await sql.notify(ALARMS_CHANNEL);
  }

  /** Its alarms end, and stay in the history. */
  async delete({ sql }: Transaction, name: string): Promise<void> {
    const { group, rule } = await this.#find(sql, name);
    await this.#store(
      sql,
      group,
      rulesOf(group).filter(({ id }) => id !== rule.id),
    );
    await endAlarms(sql, 'The rule was deleted.', 'group_id = $1 AND rule = $2', [group.id, name]);
  }

  #store(sql: Sql, { name, spec }: GroupEntity, rules: readonly StoredRule[]): Promise<void> {
    const groups = this.groups.within(sql);
    return rules.length > 0 ? groups.change(name, () => ({ spec: { ...spec, rules } })) : groups.delete(name);
  }

  async #all(sql: Sql): Promise<Placed[]> {
    const groups = await this.groups.within(sql).find({ kind: ALARMS_KIND });
    return groups.flatMap((group) => rulesOf(group).map((rule) => ({ group, rule })));
  }

  async #find(sql: Sql, name: string): Promise<Placed> {
    const all = await this.#all(sql);
    const found = all.find(({ rule }) => rule.terms.name === name);
    if (found) return found;
    const remedy = didYouMean(
      name,
      all.map(({ rule }) => rule.terms.name),
    );
    throw new TidegateError('alarm-rule.not_found', `There is no alarm rule "${name}".`, remedy);
  }

  /** The terms name a definition's stream by the definition, as a hub file does. */
  async #checked(sql: Sql, terms: NewAlarmRule): Promise<{ terms: NewAlarmRule; stream: string }> {
    this.check(terms);
    const streams = this.streams.within(sql);
    if (!(await streams.has(terms.stream)))
      throw invalidRule('stream', `There is no stream or definition "${terms.stream}".`);
    const known = (await this.channels.names(sql)).map(({ name }) => name);
    const missing = channelsOf(terms).find(({ name }) => !known.includes(name));
    if (missing)
      throw invalidRule(
        missing.path.slice(0, -1).join('.'),
        `There is no channel "${missing.name}".`,
        didYouMean(missing.name, known) ?? 'Create it first.',
      );
    const { name, definition } = await streams.get(terms.stream);
    return { terms: { ...terms, stream: definition ?? name }, stream: name };
  }

  async #viewsOf(group: GroupEntity): Promise<AlarmRuleView[]> {
    const { lag, problem, warnings } = await this.views.get(group.name);
    const counts = await this.database.rows<{ rule: string; count: number }>(
      `SELECT rule, count(*) FROM alarms WHERE group_id = $1 AND cleared_at IS NULL AND NOT ${IS_SHELVED} GROUP BY 1`,
      [group.id],
    );
    const byRule = warnings.length > 0 ? await this.#warningsByRule(group) : undefined;
    return rulesOf(group).map(({ terms }) => ({
      ...terms,
      activeAlarms: counts.find(({ rule }) => rule === terms.name)?.count ?? 0,
      lag,
      problem,
      warnings: byRule?.get(terms.name) ?? [],
      consumerGroup: group.name,
    }));
  }

  async #warningsByRule(group: GroupEntity): Promise<Map<string, string[]>> {
    const stored = await this.database.rows<{ value: Buffer }>(
      'SELECT value FROM task_state WHERE group_id = $1 AND key = $2',
      [group.id, Buffer.from(DOUBTS_KEY)],
    );
    const ofTasks = stored.map(({ value }) => doubtsIn(value));
    const byRule = new Map<string, string[]>();
    for (const { id, terms } of rulesOf(group)) {
      const doubts = ofTasks.flatMap((all) => all[id] ?? []).filter(({ when }) => when === terms.when);
      byRule.set(terms.name, await this.warningsOf(terms, doubts));
    }
    return byRule;
  }
}
