import type { AlarmRouting, AlarmRuleChange, NewAlarmRule } from '#core/api';
import { TidegateError } from '#core/base';
import { parseCondition, type Parsed, type Term } from '#languages/hub-query';
import type { QueryLimits } from '#languages/syntax';
import type { Timing } from './machine.js';
import { beyondDeadband, boundsIn } from './terms.js';

/** A rule, as the spec of its stream's group has it. */
export interface StoredRule {
  /** Its state is kept under this, so a new rule of an old name inherits none. */
  readonly id: string;
  readonly terms: NewAlarmRule;
  /** By partition, this is where the stream ended when the rule was made. */
  readonly from: readonly number[];
}

export interface AlarmsSpec {
  readonly rules: readonly StoredRule[];
}

export interface ParsedRule {
  readonly timing: Timing;
  readonly when: Parsed<Term> | undefined;
  readonly clearWhen: Parsed<Term> | undefined;
  readonly devices: Parsed<Term> | undefined;
  readonly deviceField: Parsed<Term> | undefined;
}

const FOR_CONDITIONS = ['forSeconds', 'clearWhen', 'deadband', 'clearSeconds'] as const;

export const invalidRule = (member: string, message: string, remedy?: string): TidegateError =>
  new TidegateError('alarm-rule.invalid', message, remedy, { member });

export const routingOf = ({ severity, notify, escalate }: AlarmRouting): AlarmRouting => ({
  severity,
  notify,
  escalate,
});

/** Names the member that holds a condition with a fault. */
export function blaming<Result>(member: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof TidegateError)) throw error;
    throw new TidegateError(error.code, error.message, error.remedy, { member });
  }
}

export function parseRule(terms: AlarmRuleChange, limits: QueryLimits): ParsedRule {
  const { silentSeconds, forSeconds = 0, clearSeconds = 0, deadband } = terms;
  if ((terms.when === undefined) === (silentSeconds === undefined))
    throw invalidRule('when', 'A rule needs a condition or a time of silence, and cannot have both.');
  const needless = silentSeconds && FOR_CONDITIONS.find((member) => terms[member]);
  if (needless) throw invalidRule(needless, `A rule of silence has no use for "${needless}".`);
  if (deadband && terms.clearWhen)
    throw invalidRule('deadband', 'A rule can have a deadband or a condition for clearing, but not both.');

  const parsed = (member: 'when' | 'clearWhen' | 'devices' | 'deviceField') => {
    const text = terms[member];
    return text === undefined ? undefined : blaming(member, () => parseCondition(text, limits));
  };
  const when = parsed('when');
  if (deadband && when && boundsIn(when.tree).length === 0)
    throw invalidRule('deadband', 'A deadband needs a condition that compares a reading with a limit by < or >.');
  return {
    timing: {
      raiseAfterMs: Math.round(1000 * (silentSeconds ?? forSeconds)),
      clearAfterMs: Math.round(1000 * clearSeconds),
      isSilence: !when,
    },
    when,
    clearWhen: deadband && when ? { ...when, tree: beyondDeadband(when.tree, deadband) } : parsed('clearWhen'),
    devices: parsed('devices'),
    deviceField: parsed('deviceField'),
  };
}
