import { parseDateTime } from './date-time.js';
import { HubRecord, isRecord } from './record.js';
import type { Value } from './value.js';

const TIMES = ['EventProcessedUtcTime', 'EventEnqueuedUtcTime'];
const TYPED = new Set([...TIMES, 'IoTHub'].map((name) => name.toLowerCase()));

export const hasHubType = (name: string): boolean => TYPED.has(name.toLowerCase());

/** Gives the hub's fields of an event their types back. The event has just been read from JSON that the engine wrote. */
export function withHubTypes(read: Value): Value {
  const event = read as Map<string, Value>;
  const retime = (record: typeof event, name: string) =>
    record.set(name, parseDateTime(record.get(name) as string) ?? null);
  for (const name of TIMES) retime(event, name);
  const iotHub = event.get('IoTHub');
  return isRecord(iotHub) ? event.set('IoTHub', retime(new HubRecord(iotHub), 'EnqueuedTime')) : event;
}
