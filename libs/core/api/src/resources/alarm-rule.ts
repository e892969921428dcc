import { z } from 'zod';
import { ResourceName, StreamName } from '#core/base';
import { TELEMETRY } from '#core/events';
import { resourceKind, type Path, type Reference } from './kind.js';
import { PastRange } from './start-point.js';

const YEAR_SECONDS = 366 * 86_400;
const Seconds = z.number().min(0).max(YEAR_SECONDS);
const Channels = z.array(ResourceName).max(20);
const Condition = z.string().trim().min(1);

export const Severity = z.enum(['critical', 'major', 'minor', 'warning']);
export type Severity = z.output<typeof Severity>;

/** Says how grave an alarm is and who is told, for rules, jobs and processors alike. */
export const AlarmRouting = z.strictObject({
  severity: Severity.default('major'),
  notify: Channels.default([]).describe('The channels that are told when it is raised and when it clears.'),
  escalate: z
    .strictObject({ afterSeconds: Seconds, notify: Channels.min(1) })
    .optional()
    .describe('The channels that are told if nobody has acknowledged it by then.'),
});
export type AlarmRouting = z.output<typeof AlarmRouting>;

export const channelsOf = ({ notify, escalate }: AlarmRouting, within: Path = []): Reference[] => [
  ...notify.map((name, at) => ({ name, path: [...within, 'notify', at], how: 'notifies' })),
  ...(escalate?.notify ?? []).map((name, at) => ({
    name,
    path: [...within, 'escalate', 'notify', at],
    how: 'notifies',
  })),
];

export const NewAlarmRule = z.strictObject({
  name: ResourceName,
  when: Condition.optional().describe("A condition on an event's fields, such as Temp > $twin.tags.limit."),
  forSeconds: Seconds.optional().describe('How long the condition must hold before the alarm is raised.'),
  clearWhen: Condition.optional().describe('Without it, an alarm clears when "when" is false.'),
  deadband: z.number().positive().optional().describe('An alarm clears only this far on the good side of its limit.'),
  clearSeconds: Seconds.optional().describe('How long things must be well again before the alarm clears.'),
  silentSeconds: z
    .number()
    .min(1, 'Expected at least 1 second')
    .max(YEAR_SECONDS)
    .optional()
    .describe('In place of "when": a device has sent nothing for this long.'),
  devices: Condition.optional().describe("A twin condition, such as tags.kind = 'freezer'. By default, all devices."),
  stream: StreamName.default(TELEMETRY),
  deviceField: Condition.optional().describe(
    'The field that names the device, in a stream whose events have no sender.',
  ),
  ...AlarmRouting.shape,
});
export type NewAlarmRule = z.output<typeof NewAlarmRule>;

export const AlarmRuleChange = NewAlarmRule.partial({ name: true });
export type AlarmRuleChange = z.output<typeof AlarmRuleChange>;

export const BacktestRequest = z.strictObject({
  rule: AlarmRuleChange,
  ...PastRange.shape,
  dataSet: StreamName.optional().describe("Its rows are read in place of the rule's stream."),
  chart: z.string().max(257).optional().describe('A device whose readings are wanted, even if it has no alarm.'),
});
export type BacktestRequest = z.output<typeof BacktestRequest>;

export const ALARM_RULE = resourceKind({
  name: 'alarm-rule',
  section: 'alarmRules',
  path: '/api/alarm-rules',
  schema: NewAlarmRule,
  change: { method: 'PUT', schema: AlarmRuleChange },
  fixed: ['stream'],
  refersTo: {
    stream: ({ stream }) => [{ name: stream, path: ['stream'], how: 'reads' }],
    channel: (rule) => channelsOf(rule),
  },
});
