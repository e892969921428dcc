import { z } from 'zod';
import { DeviceId } from '#core/api';
import { CommandSettings, Topic } from '#core/device-model';
import { DeviceFilter } from '../device-filter.js';

export const AverageSettings = z
  .strictObject({
    devices: DeviceFilter,
    field: z.string().min(1).default('Data'),
    windowSeconds: z.number().positive().max(86_400).default(10),
    minReadings: z.int().positive().default(8),
    above: z.number().default(24),
    below: z.number().optional(),
    onCommand: z.string().min(1).default('SWITCH-ON'),
    offCommand: z.string().min(1).default('SWITCH-OFF'),
    repeatSeconds: z.number().nonnegative().max(86_400).default(60),
    target: DeviceId.optional(),
    commandKey: z
      .string()
      .regex(/^[\w.-]{1,128}$/)
      .optional(),
    topic: Topic.optional(),
    ttlSeconds: CommandSettings.shape.ttlSeconds,
  })
  .refine(({ above, below }) => below === undefined || below <= above, {
    path: ['below'],
    error: 'Expected a number no higher than "above"',
  });
export type AverageSettings = z.output<typeof AverageSettings>;
