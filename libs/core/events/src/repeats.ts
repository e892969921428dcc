import { TELEMETRY } from './built-in-streams.js';
import { isDecoded, originOf } from './record-format.js';
import type { LogRecord } from './record.js';

/** Most of telemetry has passed no outbox, so its headers need not be searched. */
export const originIn = (record: LogRecord) =>
  record.stream === TELEMETRY && !isDecoded(record) ? undefined : originOf(record);

/** Takes one partition's records in order, and says of each whether an outbox wrote it for the first time. */
export function firstCopies(seen: Readonly<Record<string, number>> = {}): (record: LogRecord) => boolean {
  const highest = new Map(Object.entries(seen));
  return (record) => {
    const stamp = originIn(record);
    if (!stamp) return true;
    if (stamp.sequence <= (highest.get(stamp.origin) ?? -1)) return false;
    highest.set(stamp.origin, stamp.sequence);
    return true;
  };
}
