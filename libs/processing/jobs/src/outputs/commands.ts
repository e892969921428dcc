import type { OutputOf } from '#core/api';
import { errorText, parseInput } from '#core/base';
import { CommandSettings } from '#core/device-model';
import { DataError, isRecord, toDouble, toJson, toText, type Results, type SqlRecord } from '#languages/stream-sql';
import type { CommandEffect } from '#streams/leases';
import type { Output } from './output.js';
import { column } from './row-values.js';

const DEFAULT_GAP_SECONDS = 60;

/** Each row is a command. Its own columns outrank the output's settings. */
export const commands: Output<'commands'> = {
  effect: 'command',
  columns: ['deviceId', 'body'],
  bind: async (output) => output,
  writerOf:
    (results, output, { to }) =>
    (row) =>
      to.addEffect(commandOf(results, row, output), results, row),
};

function commandOf(results: Results, row: number, output: OutputOf<'commands'>): CommandEffect {
  const { minGapSeconds = DEFAULT_GAP_SECONDS, ...usual } = output.commands;
  const deviceId = column(results, row, 'deviceId', toText);
  const body = results.column('body').valueAt(row);
  if (deviceId === undefined || body === null)
    throw new DataError(`A command needs a value for ${deviceId === undefined ? 'deviceId' : 'body'}.`);
  const own = {
    messageId: column(results, row, 'messageId', toText),
    key: column(results, row, 'key', toText) ?? usual.key,
    topic: column(results, row, 'topic', toText) ?? usual.topic,
    ttlSeconds: column(results, row, 'ttlSeconds', toDouble) ?? usual.ttlSeconds,
    properties:
      column(results, row, 'properties', (value) => (isRecord(value) ? textsOf(value) : value)) ?? usual.properties,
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
      explanation: column(results, row, 'explanation', (value) => (typeof value === 'string' ? value : toJson(value))),
    };
  } catch (error) {
    throw new DataError(errorText(error));
  }
}

const textsOf = (record: SqlRecord) =>
  Object.fromEntries([...record].flatMap(([name, value]) => (value === null ? [] : [[name, toText(value)] as const])));
