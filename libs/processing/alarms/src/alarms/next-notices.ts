// Who must be told of an alarm now, given what they were told before.
import type { AlarmRouting, Notice } from '#core/api';

export interface Standing {
  readonly routing: AlarmRouting;
  readonly clearedAt: Date | null;
  readonly acknowledgedAt: Date | null;
  /** It stays set after its time, until the end of the shelving has been dealt with. */
  readonly shelfEnd: Date | null;
  readonly escalatedAt: Date | null;
  readonly isQuiet: boolean;
  /** This is when its channels were last told that it is active. */
  readonly announcedAt: Date | null;
  /** These channels know that it is active. */
  readonly told: readonly string[];
}

export interface Telling {
  readonly notice: Exclude<Notice['notice'], 'test'>;
  readonly channels: readonly string[];
}

export interface Plan {
  readonly tellings: readonly Telling[];
  readonly endsShelving: boolean;
  /** This is when it must be looked at again, if nothing changes. */
  readonly dueMs: number | undefined;
}

export const NOTHING: Plan = { tellings: [], endsShelving: false, dueMs: undefined };

export function planFor(alarm: Standing, nowMs: number, needsReminder = false): Plan {
  const { routing, announcedAt, shelfEnd } = alarm;
  if (alarm.isQuiet) return NOTHING;
  const isShelved = shelfEnd !== null && shelfEnd.getTime() > nowMs;
  const raising: Telling[] = announcedAt || isShelved ? [] : [{ notice: 'raised', channels: routing.notify }];
  const told = [...new Set([...alarm.told, ...raising.flatMap(({ channels }) => channels)])];
  if (alarm.clearedAt) return { ...NOTHING, tellings: [...raising, { notice: 'cleared', channels: told }] };
  if (isShelved) return { ...NOTHING, dueMs: shelfEnd.getTime() };

  const reminder: Telling[] =
    announcedAt && (shelfEnd ?? needsReminder) ? [{ notice: 'reminder', channels: told }] : [];
  const plan = { tellings: [...raising, ...reminder], endsShelving: shelfEnd !== null, dueMs: undefined };
  const { escalate } = routing;
  if (!escalate || alarm.acknowledgedAt || alarm.escalatedAt) return plan;
  // Nobody can have failed to answer before being told.
  const dueMs = (announcedAt && reminder.length === 0 ? announcedAt.getTime() : nowMs) + 1000 * escalate.afterSeconds;
  if (dueMs > nowMs) return { ...plan, dueMs };
  return { ...plan, tellings: [...plan.tellings, { notice: 'escalated', channels: escalate.notify }] };
}
