import type { AlarmEffect } from '#streams/leases';
import { routingOf } from './rule.js';
import type { Step } from './watches.js';
import { messageOf } from './wording.js';

/** A rule knows more of its alarms than a job or a processor does. */
export interface AlarmChange extends AlarmEffect {
  readonly beganMs?: number;
  readonly limit?: number | undefined;
  readonly silentSeconds?: number | undefined;
  /** Nobody is told of it. */
  readonly isQuiet?: boolean;
  /** It only adds to an alarm, and so raises none if somebody has ended that. */
  readonly isUpdate?: boolean;
  /** Says why it ends, if not because all is well. */
  readonly endedBecause?: string;
}

export function changeOf({
  slot: { rule, subject },
  alarm,
  what,
  atMs,
  isHistory,
}: Step): AlarmChange & Record<'atMs' | 'beganMs', number> {
  const { evidence } = alarm;
  const isActive = what !== 'cleared' && what !== 'uncovered';
  return {
    kind: 'alarm',
    rule: rule.terms.name,
    deviceId: subject,
    isActive,
    message: messageOf(rule.terms.when, rule.timing, evidence),
    routing: routingOf(rule.terms),
    atMs: isActive ? alarm.raisedMs : Math.max(atMs, alarm.raisedMs),
    values: evidence?.values,
    peak: evidence?.measure?.peak,
    beganMs: alarm.sinceMs,
    limit: evidence?.measure?.limit,
    silentSeconds: rule.terms.silentSeconds,
    isQuiet: isActive ? alarm.isOfHistory : isHistory || what === 'uncovered',
    isUpdate: what === 'peaked' || what === 'confirmed',
    ...(what === 'uncovered' && {
      endedBecause: 'The device was deleted or disabled, or the rule no longer covers it.',
    }),
  };
}
