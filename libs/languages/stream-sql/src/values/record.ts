import type { SqlRecord, Value } from './value.js';

/** Only the hub makes such a record, and no event or expression, so it is known wherever a query passes it on. */
export class HubRecord extends Map<string, Value> {}

export const isRecord = (value: unknown): value is SqlRecord => value instanceof Map;

/** Gives the field of that very name, or else the first in another letter case. What is no record has no fields. */
export function fieldOf(record: Value | undefined, name: string): Value | undefined {
  if (!isRecord(record)) return undefined;
  const exact = record.get(name);
  if (exact !== undefined) return exact;
  const folded = name.toLowerCase();
  for (const other of record.keys())
    if (other.length === name.length && other.toLowerCase() === folded) return record.get(other);
  return undefined;
}
