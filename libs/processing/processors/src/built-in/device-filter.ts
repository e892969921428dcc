import { z } from 'zod';
import { DeviceId } from '#core/api';
import type { HubEvent } from '#core/events';

/** One id or a list. Without it, every device. */
export const DeviceFilter = z
  .union([DeviceId.transform((id) => [id]), z.array(DeviceId).min(1)], {
    error: 'Expected a device id or a JSON list of them. An id of digits needs double quotes',
  })
  .optional();

export function eventsOf(devices: readonly string[] | undefined, events: HubEvent[]): HubEvent[] {
  if (!devices) return events;
  const wanted = new Set<string | undefined>(devices);
  return events.filter(({ deviceId }) => wanted.has(deviceId));
}
