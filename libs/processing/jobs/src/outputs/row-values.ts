import { faultsOf, orderingKey, STRUCTURED_TYPE, type CloudEvent } from '#core/events';
import { DataError, fieldOf, toJson, type SqlRecord, type Value } from '#languages/stream-sql';

export function column<Result>(record: SqlRecord, name: string, read: (value: NonNullable<Value>) => Result) {
  const value = fieldOf(record, name) ?? null;
  return value === null ? undefined : read(value);
}

/** A character takes at most three bytes, so most texts need no counting. */
export const isOverBytes = (text: string, maxBytes: number): boolean =>
  text.length * 3 > maxBytes && Buffer.byteLength(text) > maxBytes;

/** A row that is a valid CloudEvent leaves as one, and has a key of its own. */
export function jsonOf(record: SqlRecord, maxBytes: number): { json: string; contentType: string; key?: string } {
  const json = toJson(record);
  if (isOverBytes(json, maxBytes)) throw new DataError(`The row is over the limit of ${maxBytes} bytes.`);
  const candidate: unknown = record.has('specversion') && JSON.parse(json);
  if (!candidate || faultsOf(candidate).length > 0) return { json, contentType: 'application/json' };
  return { json, contentType: STRUCTURED_TYPE, key: orderingKey(candidate as CloudEvent) };
}
