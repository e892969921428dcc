import { z } from 'zod';
import { DeviceId } from '#core/api';
import { errorText, must, plural } from '#core/base';
import { CommandSettings, Topic } from '#core/device-model';
import type { HubEvent } from '#core/events';
import type { Processor, ProcessorContext } from '#streams/leases';
import { DeviceFilter, eventsOf } from './device-filter.js';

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

/** One device's recent readings of `field`, oldest first. Readings that arrived together share a bucket. */
interface Window {
  readonly field: string;
  buckets: [arrivalMs: number, count: number, sum: number][];
  count: number;
  sum: number;
}

/** Past this many, a bucket spans a hundredth of the window. That bounds the state, and so the cost of a reading. */
const EXACT_BUCKETS = 100;

export const average: Processor<AverageSettings> = {
  processEvents(context, events) {
    const { settings } = context;
    for (const event of eventsOf(settings.devices, events)) {
      let value: number;
      try {
        value = readingOf(event, settings.field);
      } catch (error) {
        context.deadLetter(event, errorText(error));
        continue;
      }
      const window = windowOf(context, String(event.deviceId));
      if (!add(window, event.enqueuedTime.getTime(), value, settings.windowSeconds * 1000)) continue;
      const decision = decide(window, settings);
      if (!decision) continue;
      const { command, explanation } = decision;
      const {
        target = event.deviceId,
        commandKey: key,
        repeatSeconds: minGapSeconds,
        ttlSeconds,
        windowSeconds,
      } = settings;
      const topic = settings.topic?.replaceAll('{deviceId}', () => String(target));
      context.sendCommand(target, command, {
        key,
        topic,
        minGapSeconds,
        ttlSeconds,
        explanation,
        windowSeconds,
        cause: event,
      });
    }
  },
};

function readingOf(event: HubEvent, field: string): number {
  if (event.deviceId === undefined) throw new Error('The event did not come from a device.');
  const member = (value: unknown, name: string): unknown =>
    typeof value === 'object' && value !== null && Object.hasOwn(value, name) ? Reflect.get(value, name) : undefined;
  const body = event.json<unknown>();
  const value = member(body, field) ?? field.split('.').reduce(member, body);
  // Past this size a sum could overflow.
  if (typeof value === 'number' && Math.abs(value) < 1e290) return value;
  const found =
    value === undefined ? 'missing' : typeof value === 'number' ? 'out of range' : JSON.stringify(value).slice(0, 80);
  throw new Error(`Expected a number at "${field}", but it is ${found}.`);
}

function windowOf({ state, settings: { field } }: ProcessorContext<AverageSettings>, deviceId: string): Window {
  if (state.get<Window>(deviceId)?.field !== field) state.set(deviceId, { field, buckets: [], count: 0, sum: 0 });
  return must(state.get<Window>(deviceId), 'the window has just been set');
}

/** Returns false for a replayed reading that is older than the window. */
function add(window: Window, arrivalMs: number, value: number, lengthMs: number): boolean {
  let newest = window.buckets.at(-1);
  if (newest && arrivalMs <= newest[0] - lengthMs) return false;
  const bucketMs = window.buckets.length < EXACT_BUCKETS ? 1 : lengthMs / EXACT_BUCKETS;
  if (!newest || arrivalMs - newest[0] >= bucketMs) {
    window.buckets = [...window.buckets.filter(([atMs]) => atMs > arrivalMs - lengthMs), (newest = [arrivalMs, 0, 0])];
    // Summed afresh, since subtracting old readings would leave their rounding errors behind.
    window.count = window.buckets.reduce((total, [, count]) => total + count, 0);
    window.sum = window.buckets.reduce((total, [, , sum]) => total + sum, 0);
  }
  newest[1]++;
  newest[2] += value;
  window.count++;
  window.sum += value;
  return true;
}

function decide(
  { count, sum }: Window,
  { field, windowSeconds, minReadings, above, below = -Infinity, onCommand, offCommand }: AverageSettings,
) {
  if (count < minReadings) return undefined;
  // Without rounding, readings of exactly 24.1 could average above 24.1.
  const mean = Number((sum / count).toPrecision(12));
  const [command, limit] =
    mean > above ? [onCommand, `above ${above}`] : mean < below ? [offCommand, `below ${below}`] : [];
  if (command === undefined) return undefined;
  const explanation = `${field.slice(0, 200)} averaged ${mean} over ${plural(count, 'reading')} in ${windowSeconds} s, which is ${limit}.`;
  return { command, explanation };
}
