import type { JobOutput } from '#core/api';
import { errorText, parseInput } from '#core/base';
import { CommandSettings, type CommandRequest } from '#core/device-model';
import { faultsOf, orderingKey, STRUCTURED_TYPE, type CloudEvent } from '#core/events';
import {
  DataError,
  fieldOf,
  isRecord,
  toDouble,
  toJson,
  toText,
  type SqlRecord,
  type Value,
} from '#languages/stream-sql';
import { MAX_KEY_BYTES } from '#platform/kafka';

const DEFAULT_GAP_SECONDS = 60;

export interface OutgoingEvent {
  readonly json: string;
  readonly contentType: string;
  /** Events with one key keep their order. */
  readonly key: string | undefined;
}

const column = <Result>(record: SqlRecord, name: string, read: (value: NonNullable<Value>) => Result) => {
  const value = fieldOf(record, name) ?? null;
  return value === null ? undefined : read(value);
};

/** A row that is a valid CloudEvent leaves as one. */
export function eventOf(record: SqlRecord, keyColumn: string | undefined, maxBytes: number): OutgoingEvent {
  const json = toJson(record);
  if (json.length * 3 > maxBytes && Buffer.byteLength(json) > maxBytes)
    throw new DataError(`The row is over the limit of ${maxBytes} bytes.`);
  const key = keyColumn === undefined ? undefined : column(record, keyColumn, toText);
  const candidate: unknown = record.has('specversion') && JSON.parse(json);
  if (!candidate || faultsOf(candidate).length > 0) return { json, contentType: 'application/json', key: bounded(key) };
  return { json, contentType: STRUCTURED_TYPE, key: bounded(key ?? orderingKey(candidate as CloudEvent)) };
}

function bounded(key: string | undefined): string | undefined {
  if (key && key.length * 3 > MAX_KEY_BYTES && Buffer.byteLength(key) > MAX_KEY_BYTES)
    throw new DataError(`The row's key is over the limit of ${MAX_KEY_BYTES} bytes.`);
  return key;
}

/** A row's own columns outrank the output's settings. */
export function commandOf(record: SqlRecord, { commands }: Extract<JobOutput, { commands: object }>): CommandRequest {
  const { minGapSeconds = DEFAULT_GAP_SECONDS, ...usual } = commands;
  const [deviceId, body] = [column(record, 'deviceId', toText), fieldOf(record, 'body') ?? null];
  if (deviceId === undefined || body === null)
    throw new DataError(`A command needs a value for ${deviceId === undefined ? 'deviceId' : 'body'}.`);
  const own = {
    messageId: column(record, 'messageId', toText),
    key: column(record, 'key', toText) ?? usual.key,
    topic: column(record, 'topic', toText) ?? usual.topic,
    ttlSeconds: column(record, 'ttlSeconds', toDouble) ?? usual.ttlSeconds,
    properties: column(record, 'properties', (value) => (isRecord(value) ? textsOf(value) : value)) ?? usual.properties,
  };
  const isJson = typeof body !== 'string';
  try {
    return {
      ...parseInput(CommandSettings, own, 'command'),
      deviceId,
      isJson,
      body: Buffer.from(isJson ? toJson(body) : body),
      minGapSeconds,
    };
  } catch (error) {
    throw new DataError(errorText(error));
  }
}

const textsOf = (record: SqlRecord) =>
  Object.fromEntries([...record].flatMap(([name, value]) => (value === null ? [] : [[name, toText(value)] as const])));
