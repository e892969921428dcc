import type { AlarmRouting, AlarmRuleChange, NewAlarmRule } from '#core/api';
import { TidegateError } from '#core/base';
import { parseCondition, type Parsed, type Term } from '#languages/hub-query';
import type { QueryLimits } from '#languages/syntax';
import type { Timing } from './machine.js';
import { beyondDeadband, boundsIn, productIn } from './terms.js';

/** A rule, as the spec of its stream's group has it. */
export interface StoredRule {
  /** Its state is kept under this, so a new rule of an old name inherits none. */
  readonly id: string;
  readonly terms: NewAlarmRule;
  /** It watches the events that arrive from then on. */
  readonly sinceMs: number;
}

export interface AlarmsSpec {
  readonly rules: readonly StoredRule[];
  /** These are the stream's. */
  readonly partitions: number;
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

/** Only the first reading has the deadband, since another may be in other units. */
function clearingOf({ tree, text }: Parsed<Term>, deadband: number): Parsed<Term> {
  const all = boundsIn(tree);
  const bounds = all.filter(({ reading }) => text.of(reading.span) === text.of(all[0]?.reading.span ?? tree.span));
  if (bounds.length === 0)
    throw invalidRule('deadband', 'A deadband needs a condition that compares a reading with a limit by < or >.');
  const limitOf = (wanted: number) => {
    const limit = bounds.find(({ sign }) => sign === wanted)?.limit;
    return limit?.kind === 'constant' ? Number(limit.value) : NaN;
  };
  const width = limitOf(1) - limitOf(-1);
  if (width >= 0 && width < 2 * deadband)
    throw invalidRule('deadband', 'The deadband is over half the range between the limits, so no alarm could clear.');
  return { tree: beyondDeadband(tree, bounds, deadband), text };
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
  const devices = parsed('devices');
  // One device's extreme value would make Postgres fail the condition for all.
  const product = devices && productIn(devices.tree);
  if (product)
    throw devices.text.error(product.span, 'A condition on devices cannot multiply or divide.', undefined, {
      member: 'devices',
    });
  return {
    timing: {
      raiseAfterMs: Math.round(1000 * (silentSeconds ?? forSeconds)),
      clearAfterMs: Math.round(1000 * clearSeconds),
      isSilence: !when,
    },
    when,
    clearWhen: deadband && when ? clearingOf(when, deadband) : parsed('clearWhen'),
    devices,
    deviceField: parsed('deviceField'),
  };
}
