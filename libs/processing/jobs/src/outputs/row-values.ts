import { faultsOf, orderingKey, STRUCTURED_TYPE, type CloudEvent } from '#core/events';
import { DataError, isNull, type Results, type Value, type Writer } from '#languages/stream-sql';

export const JSON_TYPE = 'application/json';

export function column<Result>(
  results: Results,
  row: number,
  name: string,
  read: (value: NonNullable<Value>) => Result,
) {
  const value = results.column(name).valueAt(row);
  return value === null ? undefined : read(value);
}

/** It lasts until the next row's. */
export function jsonOf(results: Results, row: number, maxBytes: number): Writer {
  const json = results.json(row);
  if (json.length > maxBytes) throw new DataError(`The row is over the limit of ${maxBytes} bytes.`);
  return json;
}

/** A row that is a valid CloudEvent leaves as one, and has a key of its own. */
export function cloudEventsIn(
  results: Results,
): (row: number, json: Writer) => { contentType: string; key: string } | undefined {
  const { kinds } = results.column('specversion');
  return (row, json) => {
    if (isNull(kinds[row] ?? 0)) return undefined;
    const candidate: unknown = JSON.parse(json.toText());
    return faultsOf(candidate).length > 0
      ? undefined
      : { contentType: STRUCTURED_TYPE, key: orderingKey(candidate as CloudEvent) };
  };
}
