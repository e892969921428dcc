import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { AlarmView, Notice } from '#core/api';
import { getOrAdd } from '#core/base';
import { columns, Database, type Sql } from '#platform/postgres';
import { Chores } from '#platform/service';
import { Channels } from '#processing/channels';
import { DELETED_GROUPS_CHANNEL } from '#streams/groups';
import { ALARM_COLUMNS, HUB_GROUP } from './alarm-view.js';
import {
  attributeToGateways,
  deadGatewayMessage,
  OWN_AFFAIR,
  type Attribution,
  type SilentAlarm,
} from './dead-gateways.js';
import { NOTHING, planFor, type Plan, type Standing } from './next-notices.js';
import { ALARMS_CHANNEL, endAlarms } from './saving.js';

const BATCH = 2000;
const LOOK_EVERY_MS = 30_000;
/** An alarm that is put down to a gateway is looked at again after its limit, or at the latest after this. */
const GATEWAY_LOOK_SECONDS = 60;

/** Says what the notifier knows of an alarm beside what people see. `silentSeconds` is 0 unless it is one of silence. */
type Hidden = Omit<Standing & SilentAlarm, keyof AlarmView>;
type DueAlarm = AlarmView & Hidden;

interface Decision {
  readonly alarm: DueAlarm;
  readonly plan: Plan;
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
      `SELECT ${ALARM_COLUMNS}, group_id AS "groupId", routing, shelved_until AS "shelfEnd", is_quiet AS "isQuiet",
              announced_at AS "announcedAt", told, coalesce(silent_seconds, 0) AS "silentSeconds",
              is_spoken_for AS "isSpokenFor", gateway_back_at AS "gatewayBackAt"
       FROM alarms WHERE id = ANY(ARRAY(SELECT id FROM alarms WHERE notice_due_at <= now() ORDER BY notice_due_at, id LIMIT $1))
       ORDER BY id FOR NO KEY UPDATE`,
      [BATCH],
    );
    if (alarms.length === 0) return;
    const attributions = await attributeToGateways(sql, alarms.filter(mayBeOfGateway), nowMs);
    const decisions = alarms.map((alarm) => decide(alarm, attributions.get(alarm.id) ?? OWN_AFFAIR, nowMs));
    await save(sql, decisions, nowMs);
    for (const [channel, notices] of noticesOf(decisions, nowMs)) await this.channels.send(sql, channel, notices);
  }
}

const mayBeOfGateway = ({ silentSeconds, announcedAt, gateway, isQuiet, clearedAt, shelvedUntil }: DueAlarm) =>
  silentSeconds > 0 && (!announcedAt || gateway !== null) && !isQuiet && !clearedAt && !shelvedUntil;

function decide(before: DueAlarm, attribution: Attribution, nowMs: number): Decision {
  if (!mayBeOfGateway(before))
    return { alarm: before, plan: before.isSpokenFor && before.clearedAt ? NOTHING : planFor(before, nowMs) };
  const alarm = { ...before, ...attribution };
  // People know it only as the gateway's, and the gateway is back.
  if (alarm.gateway === null) return { alarm, plan: planFor(alarm, nowMs, before.gateway !== null) };
  const plan = alarm.isSpokenFor ? NOTHING : planFor(alarm, nowMs);
  const lookAgainMs = nowMs + 1000 * Math.min(alarm.silentSeconds, GATEWAY_LOOK_SECONDS);
  return { alarm, plan: { ...plan, dueMs: Math.min(plan.dueMs ?? Infinity, lookAgainMs) } };
}

const has = ({ tellings }: Plan, what: Notice['notice']) => tellings.some(({ notice }) => notice === what);

async function save(sql: Sql, decisions: readonly Decision[], nowMs: number): Promise<void> {
  await sql.rows(
    `UPDATE alarms SET notice_due_at = new.due_at, announced_at = coalesce(new.announced_at, alarms.announced_at),
            told = string_to_array(new.told, ','),
            escalated_at = coalesce(alarms.escalated_at, new.escalated_at), gateway = new.gateway, is_spoken_for = new.is_spoken_for,
            gateway_back_at = new.gateway_back_at, shelved_until = CASE WHEN NOT ends_shelving THEN shelved_until END
     FROM unnest($1::bigint[], $2::timestamptz[], $3::timestamptz[], $4::text[], $5::timestamptz[], $6::text[], 
                 $7::boolean[], $8::timestamptz[], $9::boolean[])
       new (id, due_at, announced_at, told, escalated_at, gateway, is_spoken_for, gateway_back_at, ends_shelving)
     WHERE alarms.id = new.id AND alarms.id = ANY($1)`,
    columns(decisions, ({ alarm, plan }) => [
      alarm.id,
      plan.dueMs && new Date(Math.ceil(plan.dueMs)),
      has(plan, 'raised') || has(plan, 'reminder') ? new Date(nowMs) : null,
      [...new Set([...alarm.told, ...plan.tellings.flatMap(({ channels }) => channels)])].join(),
      has(plan, 'escalated') ? new Date(nowMs) : null,
      alarm.gateway,
      alarm.isSpokenFor,
      alarm.gatewayBackAt,
      plan.endsShelving,
    ]),
  );
  const steps = decisions.flatMap(({ alarm: { id }, plan }) =>
    plan.tellings
      .filter(({ channels }) => channels.length > 0)
      .map(({ notice, channels }) => [id, notice === 'escalated' ? notice : 'notified', channels.join(', ')]),
  );
  if (steps.length === 0) return;
  await sql.rows(
    'INSERT INTO alarm_steps (alarm_id, what, note) SELECT * FROM unnest($1::bigint[], $2::text[], $3::text[])',
    columns(steps, (step) => step),
  );
}

function noticesOf(decisions: readonly Decision[], nowMs: number): Map<string, Notice[]> {
  const byChannel = new Map<string, Notice[]>();
  for (const { alarm, plan } of decisions) {
    const {
      groupId,
      routing,
      shelfEnd,
      isQuiet,
      announcedAt,
      told,
      silentSeconds,
      isSpokenFor,
      gatewayBackAt,
      ...view
    } = alarm;
    for (const { notice, channels } of plan.tellings) {
      const then = {
        ...(view.gateway !== null && { message: deadGatewayMessage(view.gateway) }),
        ...(notice !== 'cleared' && { state: 'active' as const, clearedAt: null }),
        ...(notice === 'escalated' && { escalatedAt: new Date(nowMs) }),
      };
      for (const channel of new Set(channels))
        getOrAdd(byChannel, channel, () => []).push({ notice, ...view, ...then });
    }
  }
  return byChannel;
}
