import { z } from 'zod';
import { DeviceId } from '#core/api';

/** One id or a list. Without it, every device. */
export const DeviceFilter = z
  .union([DeviceId.transform((id) => [id]), z.array(DeviceId).min(1)], {
    error: 'Expected a device id or a JSON list of them. An id of digits needs double quotes',
  })
  .optional();

export function deviceFilter(devices: readonly string[] | undefined): (deviceId: string | undefined) => boolean {
  const wanted = devices && new Set<string | undefined>(devices);
  return (deviceId) => wanted?.has(deviceId) ?? true;
}
