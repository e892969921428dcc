import type { JsonObject } from '#core/base';
import { valueAt } from './field-rules.js';
import type { Reading } from './reading.js';

/**
 * Many messages can arrive in one millisecond. The microseconds count them, so that device and time make a key,
 * which is the same when they are decoded again.
 */
export function arrivalTime(arrivalMs: number, earlier: number): string {
  const micros = String(earlier % 1000).padStart(3, '0');
  return new Date(arrivalMs + Math.floor(earlier / 1000)).toISOString().replace('Z', `${micros}Z`);
}

/** What the hub knows of the device outranks what the message claims. */
export function bodyOf(
  { fields, time }: Reading,
  device: { readonly id: string; readonly tags: JsonObject },
  tagNames: readonly string[] = [],
  arrival: string,
): JsonObject {
  const tags = tagNames.flatMap((path) => {
    const value = valueAt(device.tags, path);
    return value === undefined ? [] : [[path.replace(/.*\./, ''), value] as const];
  });
  return Object.assign(
    { device: '', time: time ?? arrival, ...fields, ...Object.fromEntries(tags) },
    { device: device.id },
  );
}
