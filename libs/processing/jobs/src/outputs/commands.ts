import { errorText, parseInput } from '#core/base';
import { CommandSettings } from '#core/device-model';
import { DataError, fieldOf, isRecord, toDouble, toJson, toText, type SqlRecord } from '#languages/stream-sql';
import type { CommandEffect } from '#streams/leases';
import type { Output } from './output.js';
import { column } from './row-values.js';

const DEFAULT_GAP_SECONDS = 60;

/** Each row is a command. Its own columns outrank the output's settings. */
export const commands: Output<'commands'> = {
  effect: 'command',
  columns: ['deviceId', 'body'],
  bind: async (output) => output,

  effectOf(record, output): CommandEffect {
    const { minGapSeconds = DEFAULT_GAP_SECONDS, ...usual } = output.commands;
    const deviceId = column(record, 'deviceId', toText);
    const body = fieldOf(record, 'body') ?? null;
    if (deviceId === undefined || body === null)
      throw new DataError(`A command needs a value for ${deviceId === undefined ? 'deviceId' : 'body'}.`);
    const own = {
      messageId: column(record, 'messageId', toText),
      key: column(record, 'key', toText) ?? usual.key,
      topic: column(record, 'topic', toText) ?? usual.topic,
      ttlSeconds: column(record, 'ttlSeconds', toDouble) ?? usual.ttlSeconds,
      properties:
        column(record, 'properties', (value) => (isRecord(value) ? textsOf(value) : value)) ?? usual.properties,
    };
    const isJson = typeof body !== 'string';
    try {
      return {
        kind: 'command',
        ...parseInput(CommandSettings, own, 'command'),
        deviceId,
        isJson,
        body: Buffer.from(isJson ? toJson(body) : body),
        minGapSeconds,
        explanation: column(record, 'explanation', (value) => (typeof value === 'string' ? value : toJson(value))),
      };
    } catch (error) {
      throw new DataError(errorText(error));
    }
  },
};

const textsOf = (record: SqlRecord) =>
  Object.fromEntries([...record].flatMap(([name, value]) => (value === null ? [] : [[name, toText(value)] as const])));
