import type { NewAlarmRule, Severity } from '../resources/alarm-rule.js';

/** The hub's own troubles are alarms of this rule. */
export const HUB_RULE = '$hub';

/** This is one stretch of time in which something was wrong. A rule that is tried on the past gives no more than this. */
export interface Excursion {
  /** It is null for a trouble of the hub itself. */
  readonly deviceId: string | null;
  readonly state: 'active' | 'cleared';
  /** Says what is wrong, such as "Temp is -12.5, above -18". */
  readonly message: string;
  /** This is when the condition came true, or when a silent device was last heard. */
  readonly beganAt: Date;
  readonly raisedAt: Date;
  readonly clearedAt: Date | null;
  /** These are the values that the condition names, as they were when it came true. */
  readonly cause: Readonly<Record<string, unknown>>;
  readonly limit: number | null;
  /** This is the reading that lay furthest beyond the limit. */
  readonly peak: number | null;
}

export interface AlarmView extends Excursion {
  readonly id: number;
  /** Names the alarm rule, the job's output or the processor. For a trouble of the hub it is `$hub`. */
  readonly rule: string;
  readonly severity: Severity;
  readonly acknowledgedAt: Date | null;
  readonly acknowledgedBy: string | null;
  readonly note: string | null;
  /** It is null unless the alarm is shelved now. */
  readonly shelvedUntil: Date | null;
  readonly escalatedAt: Date | null;
  /** It is set if the device fell silent together with all that are behind this gateway. */
  readonly gateway: string | null;
}

export interface AlarmHistoryEntry {
  readonly at: Date;
  readonly what: 'raised' | 'notified' | 'escalated' | 'acknowledged' | 'shelved' | 'unshelved' | 'cleared';
  readonly by: string | null;
  /** This is the end of a shelving. */
  readonly until: Date | null;
  readonly note: string | null;
}

export interface AlarmDetails extends AlarmView {
  /** Oldest first. */
  readonly history: readonly AlarmHistoryEntry[];
}

/** Shelved alarms count only as `shelved`. */
export interface AlarmCounts {
  readonly active: number;
  /** These are active, and nobody has acknowledged them. */
  readonly unacknowledged: number;
  readonly shelved: number;
  /** This is the gravest of the active ones. */
  readonly severity: Severity | null;
}

/** This is what a channel is told. The alarm's members are as they were at that step. */
export interface Notice extends AlarmView {
  /** A `reminder` says that the alarm is still active at the end of its shelving. */
  readonly notice: 'raised' | 'escalated' | 'reminder' | 'cleared' | 'test';
}

export interface AlarmRuleView extends NewAlarmRule {
  /** Shelved ones do not count. */
  readonly activeAlarms: number;
  /** Events not yet looked at. Null while Kafka cannot be asked. */
  readonly lag: number | null;
  /** Why it is waiting. */
  readonly problem: string | null;
  /** Says why it may never raise an alarm, such as a field that no event has. */
  readonly warnings: readonly string[];
  /** All rules of a stream share it. */
  readonly consumerGroup: string;
}

/** These are one device's readings of the field that the rule compares, in equal stretches of time. */
export interface BacktestSeries {
  readonly deviceId: string;
  readonly field: string;
  readonly limits: readonly number[];
  /** Each is a stretch's start in ms, with its lowest and highest reading. A stretch with no reading is left out. */
  readonly points: readonly (readonly [atMs: number, lowest: number, highest: number])[];
}

export interface BacktestProgress {
  readonly events: number;
  /** It goes from 0 to 1. */
  readonly share: number;
}

export interface BacktestResult {
  /** These are the first 10,000, oldest first. */
  readonly alarms: readonly Excursion[];
  readonly alarmCount: number;
  readonly events: number;
  readonly from: Date;
  readonly to: Date;
  /** Up to 20 devices have one: the one that was asked for, then those with alarms, then others. */
  readonly series: readonly BacktestSeries[];
  readonly warnings: readonly string[];
}

/** With `accept: text/event-stream`, each event of the answer is one of these, and the last is not `progress`. */
export type BacktestUpdate =
  { readonly progress: BacktestProgress } | { readonly result: BacktestResult } | { readonly error: string };
