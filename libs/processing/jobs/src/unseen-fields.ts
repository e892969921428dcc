// A stream has no schema, so a misspelt field is NULL and no error. Only its events can show the slip.
import type { QueryNote } from '#core/api';
import { itemAt, plainText } from '#core/base';
import { deviceIdOf, type LogRecord } from '#core/events';
import { DataError, fieldOf, isRecord, JsonReader, type Input, type Plan, type Value } from '#languages/stream-sql';
import { suggestion } from '#languages/syntax';
import { iotHubOf, isHubField } from './hub-fields.js';

const MAX_NOTES = 20;

function eventsIn(record: LogRecord, reader: JsonReader): Value[] {
  try {
    return reader.readEvents(record.body);
  } catch (error) {
    if (error instanceof DataError) return [];
    throw error;
  }
}

/** Tells at which of its names a path leaves all of these values, if it does. */
function faultOf(names: readonly string[], values: readonly Value[]): string | undefined {
  for (const [depth, name] of names.entries()) {
    const records = values.filter(isRecord);
    values = records.map((record) => fieldOf(record, name)).filter((value) => value !== undefined);
    if (values.length > 0) continue;
    const known = new Set(records.flatMap((record) => [...record].map(([field]) => field)));
    return `"${names.slice(0, depth + 1).join('.')}", so it may always be NULL.${suggestion(name, [...known])}`;
  }
  return undefined;
}

/** Warns of each field that the query reads from this input, and that none of these records has. */
export function unseenFields(
  { query }: Plan,
  input: Input,
  records: readonly LogRecord[],
  maxJsonDepth: number,
): QueryNote[] {
  const reader = new JsonReader(maxJsonDepth);
  const events = records.flatMap((record) => eventsIn(record, reader));
  const fromDevices = records.filter((record) => deviceIdOf(record) !== undefined);
  const hubFields = fromDevices.map((record) => new Map([['IoTHub', iotHubOf(record)]]));
  const notes = new Map<string, QueryNote>();
  for (const { names, span } of input.paths) {
    const first = itemAt(names, 0);
    const isOfDevice = first.toLowerCase() === 'iothub';
    if (isHubField(first) && !isOfDevice) continue;
    const fault = faultOf(names, isOfDevice ? hubFields : events);
    const message =
      records.length === 0
        ? `"${input.name}" has no events yet, so the names of its fields are not checked.`
        : fault && `No recent event of "${input.name}" has ${fault}`;
    if (message && !notes.has(message))
      notes.set(message, { kind: 'warning', ...query.placeOf(span), message: plainText(message, 1000) });
    if (notes.size === MAX_NOTES) break;
  }
  return [...notes.values()];
}
