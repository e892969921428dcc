import { HUB_RULE, type Notice, type Wire } from '#core/api';
import { didYouMean, getOrAdd, TidegateError } from '#core/base';

/** This is a notice as the outbox keeps it. */
export type StoredNotice = Wire<Notice>;

const TIMES = ['beganAt', 'raisedAt', 'clearedAt', 'acknowledgedAt', 'shelvedUntil', 'escalatedAt'] as const;
const MEMBERS = [
  ...(['notice', 'id', 'rule', 'deviceId', 'state', 'severity', 'message', 'cause', 'limit', 'peak'] as const),
  ...(['acknowledgedBy', 'note', 'gateway'] as const),
  ...TIMES,
] satisfies (keyof Notice)[];
const NAMES: readonly string[] = ['headline', 'period', ...MEMBERS];
const CAUSE = 'cause.';

export const PLACEHOLDER = /\{([^{}]*)\}/g;

export const isTime = (name: string): boolean => TIMES.some((time) => time === name);

export function assertPlaceholders(text: string): void {
  const refusal = (message: string, remedy: string) =>
    new TidegateError('channel.invalid', message, remedy, { member: 'template' });
  if (text.includes('{{')) throw refusal('The template has double braces.', 'Write a placeholder as {deviceId}.');
  for (const [, name = ''] of text.matchAll(PLACEHOLDER)) {
    if (NAMES.includes(name) || name.startsWith(CAUSE)) continue;
    const choice = `Choose from ${NAMES.join(', ')}, or name a field as in {cause.Temp}.`;
    throw refusal(`The template has the unknown placeholder {${name}}.`, didYouMean(name, NAMES) ?? choice);
  }
}

export function valueOf(name: string, notice: StoredNotice, timeZone: string): unknown {
  if (name === 'headline') return headlineOf(notice);
  if (name === 'period') return periodOf(notice, timeZone);
  const [holder, member] = name.startsWith(CAUSE) ? [notice.cause, name.slice(CAUSE.length)] : [notice, name];
  return Object.entries(holder).find(([each]) => each === member)?.[1] ?? null;
}

const clocks = new Map<string, Intl.DateTimeFormat>();

/** Gives a text such as "31 Jan 2030, 08:00:00 CET". */
export function timeText(iso: string, timeZone: string): string {
  const date = { day: 'numeric', month: 'short', year: 'numeric' } as const;
  const time = { hour: '2-digit', minute: '2-digit', second: '2-digit', timeZoneName: 'short' } as const;
  const clock = getOrAdd(clocks, timeZone, () => new Intl.DateTimeFormat('en-GB', { ...date, ...time, timeZone }));
  return clock.format(new Date(iso));
}

export const ruleText = (rule: string): string => (rule === HUB_RULE ? 'the hub' : rule);

function headlineOf({ notice, severity, rule, deviceId }: StoredNotice): string {
  const opening = {
    raised: `Alarm (${severity})`,
    escalated: `Not acknowledged (${severity})`,
    reminder: `Still active (${severity})`,
    cleared: 'Cleared',
    test: 'Test',
  }[notice];
  return `${opening}: ${ruleText(rule)}${deviceId ? ` on ${deviceId}` : ''}`;
}

function periodOf({ beganAt, clearedAt }: StoredNotice, timeZone: string): string {
  const began = timeText(beganAt, timeZone);
  return clearedAt ? `From ${began} to ${timeText(clearedAt, timeZone)}` : `Since ${began}`;
}
