import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { AlarmView, Notice } from '#core/api';
import { getOrAdd } from '#core/base';
import { columns, Database, type Sql } from '#platform/postgres';
import { Chores } from '#platform/service';
import { Channels } from '#processing/channels';
import { DELETED_GROUPS_CHANNEL } from '#streams/groups';
import { ALARM_COLUMNS, HUB_GROUP } from './alarm-view.js';
import { attributeToGateways, type Attribution, type SilentAlarm } from './dead-gateways.js';
import { NOTHING, planFor, type Plan, type Standing } from './next-notices.js';
import { ALARMS_CHANNEL, endAlarms } from './saving.js';

const BATCH = 2000;
const LOOK_EVERY_MS = 30_000;

type Hidden = Omit<Standing & SilentAlarm, keyof AlarmView> & {
  readonly isSilence: boolean;
  readonly follows: number | null;
};
type DueAlarm = AlarmView & Hidden;

interface Decision {
  readonly alarm: DueAlarm;
  readonly plan: Plan;
  readonly attribution: Attribution | undefined;
}

/**
 * Tells channels of alarms, escalates them and ends their shelving. An alarm's row says what is due and what was told,
 * and changes in the transaction that stores the notices. So each is stored once, whichever replica dies.
 */
@Injectable()
export class Notifier implements OnApplicationBootstrap {
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly database: Database,
    private readonly channels: Channels,
    private readonly chores: Chores,
  ) {}

  onApplicationBootstrap(): void {
    const wake = this.chores.repeat({
      purpose: 'tell channels of alarms',
      channel: ALARMS_CHANNEL,
      everyMs: LOOK_EVERY_MS,
      round: async () => {
        const waitMs = await this.#msUntilDue();
        clearTimeout(this.#timer);
        if (waitMs <= 0) await this.database.transaction((sql) => this.#tellDue(sql));
        else if (waitMs < LOOK_EVERY_MS) this.#timer = setTimeout(wake, waitMs).unref();
        return waitMs <= 0;
      },
    });
    this.chores.repeat({
      purpose: 'end the alarms of deleted jobs and processors',
      channel: DELETED_GROUPS_CHANNEL,
      everyMs: 10 * LOOK_EVERY_MS,
      round: () =>
        endAlarms(
          this.database,
          'What raised it was deleted.',
          `group_id <> ${HUB_GROUP} AND group_id NOT IN (SELECT id FROM consumer_groups)`,
        ),
    });
  }

  #msUntilDue(): Promise<number> {
    return this.database.value(
      `SELECT coalesce(1000 * date_part('epoch', min(notice_due_at) - now()), 'infinity') FROM alarms`,
    );
  }

  async #tellDue(sql: Sql): Promise<void> {
    // With one replica at a time, a channel hears of alarms in their order.
    await sql.rows(`SELECT pg_advisory_xact_lock(hashtext('tidegate notices'))`);
    const nowMs = (await sql.value<Date>('SELECT clock_timestamp()')).getTime();
    const alarms = await sql.rows<DueAlarm>(
      `SELECT ${ALARM_COLUMNS}, group_id AS "groupId", subject, routing, shelved_until AS "shelfEnd", is_quiet AS "isQuiet",
              is_announced AS "isAnnounced", told, is_silence AS "isSilence", follows
       FROM alarms WHERE id = ANY(ARRAY(SELECT id FROM alarms WHERE notice_due_at <= now() ORDER BY notice_due_at, id LIMIT $1))
       ORDER BY id FOR NO KEY UPDATE`,
      [BATCH],
    );
    if (alarms.length === 0) return;
    const isNewSilence = (alarm: DueAlarm) =>
      alarm.isSilence && !alarm.isAnnounced && !alarm.isQuiet && !alarm.clearedAt && !alarm.shelvedUntil;
    const attributions = await attributeToGateways(sql, alarms.filter(isNewSilence), nowMs);
    const decisions = alarms.map((alarm) => decide(alarm, attributions.get(alarm.id), isNewSilence(alarm), nowMs));
    await save(sql, decisions, nowMs);
    for (const [channel, notices] of noticesOf(decisions, nowMs)) await this.channels.send(sql, channel, notices);
  }
}

function decide(alarm: DueAlarm, attribution: Attribution | undefined, isJudgedAnew: boolean, nowMs: number): Decision {
  const { gateway = null, follows = null } = isJudgedAnew ? (attribution ?? {}) : alarm;
  const isSpokenFor = follows !== null && (isJudgedAnew || alarm.clearedAt !== null);
  const plan = isSpokenFor ? { ...NOTHING, dueMs: attribution?.lookAgainMs } : planFor(alarm, nowMs);
  const message = attribution && follows === null ? attribution.message : alarm.message;
  return { alarm: { ...alarm, gateway, follows, message }, plan, attribution };
}

const has = ({ tellings }: Plan, what: Notice['notice']) => tellings.some(({ notice }) => notice === what);

async function save(sql: Sql, decisions: readonly Decision[], nowMs: number): Promise<void> {
  await sql.rows(
    `UPDATE alarms SET notice_due_at = new.due_at, is_announced = is_announced OR announces, told = string_to_array(new.told, ','),
            escalated_at = coalesce(alarms.escalated_at, new.escalated_at), gateway = new.gateway, follows = new.follows,
            message = new.message, shelved_until = CASE WHEN NOT ends_shelving THEN shelved_until END
     FROM unnest($1::bigint[], $2::timestamptz[], $3::boolean[], $4::text[], $5::timestamptz[], $6::text[], $7::bigint[], $8::text[], $9::boolean[])
       new (id, due_at, announces, told, escalated_at, gateway, follows, message, ends_shelving)
     WHERE alarms.id = new.id AND alarms.id = ANY($1)`,
    columns(decisions, ({ alarm, plan }) => [
      alarm.id,
      plan.dueMs && new Date(Math.ceil(plan.dueMs)),
      has(plan, 'raised'),
      [...new Set([...alarm.told, ...plan.tellings.flatMap(({ channels }) => channels)])].join(),
      has(plan, 'escalated') ? new Date(nowMs) : null,
      alarm.gateway,
      alarm.follows,
      alarm.message,
      plan.endsShelving,
    ]),
  );
  const steps = decisions.flatMap(({ alarm: { id }, plan }) => [
    ...(plan.endsShelving ? [[id, 'unshelved', null]] : []),
    ...plan.tellings
      .filter(({ channels }) => channels.length > 0)
      .map(({ notice, channels }) => [id, notice === 'escalated' ? notice : 'notified', channels.join(', ')]),
  ]);
  if (steps.length === 0) return;
  await sql.rows(
    'INSERT INTO alarm_steps (alarm_id, what, note) SELECT * FROM unnest($1::bigint[], $2::text[], $3::text[])',
    columns(steps, (step) => step),
  );
}

function noticesOf(decisions: readonly Decision[], nowMs: number): Map<string, Notice[]> {
  const byChannel = new Map<string, Notice[]>();
  for (const { alarm, plan } of decisions) {
    const { groupId, subject, routing, shelfEnd, isQuiet, isAnnounced, told, isSilence, follows, ...view } = alarm;
    for (const { notice, channels } of plan.tellings) {
      const then = {
        ...(notice !== 'cleared' && { state: 'active' as const, clearedAt: null }),
        ...(notice === 'escalated' && { escalatedAt: new Date(nowMs) }),
      };
      for (const channel of new Set(channels))
        getOrAdd(byChannel, channel, () => []).push({ notice, ...view, ...then });
    }
  }
  return byChannel;
}
