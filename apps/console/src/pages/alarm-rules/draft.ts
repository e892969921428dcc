import type { NewAlarmRule, Severity } from '#core/api';
import { TidegateError } from '#core/base';
import { comparisonIn, coverageIn, devicesOf, whenOf, type Comparison, type Coverage } from './conditions';

export type RuleTerms = Omit<NewAlarmRule, 'name'>;

/** It keeps what was typed for the other kinds of rule too. A number that cannot be read is NaN. */
export interface Draft {
  readonly kind: 'limit' | 'silence' | 'condition';
  readonly comparison: Comparison;
  readonly when: string;
  readonly clearWhen: string;
  readonly deadband?: number;
  readonly forSeconds?: number;
  readonly clearSeconds?: number;
  readonly silentSeconds?: number;
  readonly coverage: Coverage;
  readonly stream: string;
  readonly deviceField: string;
  readonly severity: Severity;
  readonly notify: string[];
  readonly escalate?: { readonly afterSeconds?: number; readonly notify: string[] };
}

/** Each part of the form gets these. */
export interface DraftProps {
  readonly draft: Draft;
  readonly change: (part: Partial<Draft>) => void;
}

export const NEW_DRAFT: Draft = {
  kind: 'limit',
  comparison: { field: '', operator: '>' },
  when: '',
  clearWhen: '',
  coverage: { kind: 'all' },
  stream: 'telemetry',
  deviceField: '',
  severity: 'major',
  notify: [],
};

export function draftOf(rule: RuleTerms): Draft {
  const { when = '', clearWhen = '', deviceField = '', silentSeconds } = rule;
  const comparison = clearWhen ? undefined : comparisonIn(when);
  return {
    ...rule,
    when,
    clearWhen,
    deviceField,
    kind: silentSeconds ? 'silence' : comparison ? 'limit' : 'condition',
    comparison: comparison ?? NEW_DRAFT.comparison,
    coverage: coverageIn(rule.devices),
  };
}

const fault = (member: string, message: string) =>
  new TidegateError('input.invalid', `${message}.`, undefined, { faults: [{ member, message }] });

function filled<Value extends string | number>(member: string, value: Value | undefined): Value {
  if (value === undefined || String(value).trim() === '') throw fault(member, 'Fill this in');
  if (Number.isNaN(value)) throw fault(member, 'Write a number, such as 1200 or 21.5');
  return value;
}

const ifGiven = (member: string, value: number | undefined) => (value === undefined ? value : filled(member, value));

function conditionOf({ kind, comparison, when, clearWhen }: Draft) {
  if (kind === 'condition') return { when: filled('when', when).trim(), clearWhen: clearWhen.trim() || undefined };
  filled('field', comparison.field);
  filled('limit', comparison.tag ?? comparison.limit);
  return { when: whenOf(comparison) };
}

/** Gives the terms that decide which alarms a rule raises. It throws for a field that is at fault. */
export function triggerOf(draft: Draft) {
  const { coverage, stream, deviceField } = draft;
  const trigger =
    draft.kind === 'silence'
      ? { silentSeconds: filled('silentSeconds', draft.silentSeconds) }
      : {
          ...conditionOf(draft),
          forSeconds: ifGiven('forSeconds', draft.forSeconds),
          deadband: ifGiven('deadband', draft.deadband),
          clearSeconds: ifGiven('clearSeconds', draft.clearSeconds),
        };
  for (const [member, text] of Object.entries(coverage)) filled(member === 'condition' ? 'devices' : member, text);
  return { ...trigger, devices: devicesOf(coverage), stream, deviceField: deviceField.trim() || undefined };
}

export function termsOf(draft: Draft): RuleTerms {
  const { severity, notify, escalate } = draft;
  if (escalate?.notify.length === 0) throw fault('', 'Choose whom to tell when it escalates');
  return {
    ...triggerOf(draft),
    severity,
    notify,
    escalate: escalate && { ...escalate, afterSeconds: filled('escalate.afterSeconds', escalate.afterSeconds) },
  };
}
