import { z } from 'zod';
import { AlarmRouting, DeviceId } from '#core/api';
import { CommandSettings, MAX_RELAYS, Topic } from '#core/device-model';
import { DeviceFilter } from '../device-filter.js';

const DAY_SECONDS = 86_400;

/** These say what to send, which for a relay the firmware settles. */
const OWN_COMMANDS = {
  onCommand: z.string().min(1).optional(),
  offCommand: z.string().min(1).optional(),
  topic: Topic.optional(),
};

const RELAY_CHECKS = {
  onWhen: z.enum(['above', 'below']).optional(),
  retrySeconds: z.number().min(1).max(DAY_SECONDS).optional(),
  alarmSeconds: z.number().min(1).max(DAY_SECONDS).optional(),
  severity: AlarmRouting.shape.severity.unwrap().optional(),
  notify: AlarmRouting.shape.notify.unwrap().optional(),
  escalate: AlarmRouting.shape.escalate,
};

const Given = z.strictObject({
  devices: DeviceFilter,
  field: z.string().min(1).default('Data'),
  windowSeconds: z.number().positive().max(DAY_SECONDS).default(10),
  minReadings: z.int().positive().optional(),
  above: z.number().default(24),
  below: z.number().optional(),
  repeatSeconds: z.number().nonnegative().max(DAY_SECONDS).default(60),
  target: DeviceId.optional(),
  commandKey: z
    .string()
    .regex(/^[\w.-]{1,128}$/)
    .optional(),
  ttlSeconds: CommandSettings.shape.ttlSeconds,
  relay: z.int().min(1).max(MAX_RELAYS).optional(),
  ...OWN_COMMANDS,
  ...RELAY_CHECKS,
});
type Given = z.output<typeof Given>;

function* faultsOf(given: Given): Generator<[member: string, message: string]> {
  const { above, below, relay, target, devices } = given;
  const givenOf = (shape: object) => Object.keys(shape).filter((name) => given[name as keyof Given] !== undefined);
  if (below !== undefined && below > above) yield ['below', 'Expected a number no higher than "above"'];
  if (relay === undefined) {
    for (const name of givenOf(RELAY_CHECKS)) yield [name, 'Only a rule with a "relay" takes this'];
    return;
  }
  for (const name of givenOf(OWN_COMMANDS)) yield [name, "A relay's firmware settles this, so leave it out"];
  if (below === undefined) yield ['below', 'A relay needs both limits, or it would never switch back'];
  if (target !== undefined && devices?.length !== 1)
    yield ['devices', "Expected one sensor, since several would switch the target's relay back and forth"];
}

export const AverageSettings = Given.superRefine((given, context) => {
  for (const [member, message] of faultsOf(given)) context.addIssue({ code: 'custom', path: [member], message });
}).transform(({ severity, notify, escalate, ...given }) => ({
  ...given,
  // Stock firmware sends a reading every few minutes.
  minReadings: given.minReadings ?? (given.relay === undefined ? 8 : 1),
  onCommand: given.onCommand ?? 'SWITCH-ON',
  offCommand: given.offCommand ?? 'SWITCH-OFF',
  onWhen: given.onWhen ?? 'above',
  retrySeconds: given.retrySeconds ?? 10,
  alarmSeconds: given.alarmSeconds ?? 30,
  routing: AlarmRouting.parse({ severity, notify, escalate }),
}));
export type AverageSettings = z.output<typeof AverageSettings>;
