// These are the fields that the hub adds to an event.
import {
  correlationIdOf,
  deviceIdOf,
  generationIdOf,
  messageIdOf,
  passedIdentityHeaders,
  receivedMsOf,
  type Header,
  type LogRecord,
} from '#core/events';
import { DateTime, HubRecord, Label, type Value } from '#languages/stream-sql';

type HubField = readonly [name: string, valueOf: (record: LogRecord) => Value];

const IOT_HUB_FIELDS: readonly HubField[] = [
  ['MessageId', (record) => messageIdOf(record) ?? null],
  ['CorrelationId', (record) => correlationIdOf(record) ?? null],
  ['ConnectionDeviceId', (record) => deviceIdOf(record) ?? null],
  ['ConnectionDeviceGenerationId', (record) => generationIdOf(record) ?? null],
  ['EnqueuedTime', (record) => new DateTime(receivedMsOf(record))],
];

export function iotHubOf(record: LogRecord): HubRecord {
  const iotHub = new HubRecord();
  for (const [name, valueOf] of IOT_HUB_FIELDS) iotHub.set(name, valueOf(record));
  return iotHub;
}

/** Gives the headers that carry a row's `IoTHub` to the next job, if that column holds what the hub had put there. */
export function identityIn(iotHub: Value): Header[] | undefined {
  if (!(iotHub instanceof HubRecord)) return undefined;
  const text = (name: string) => iotHub.get(name) as string | null;
  return passedIdentityHeaders({
    deviceId: text('ConnectionDeviceId'),
    generationId: text('ConnectionDeviceGenerationId'),
    messageId: text('MessageId'),
    correlationId: text('CorrelationId'),
    receivedMs: (iotHub.get('EnqueuedTime') as DateTime).ms,
  });
}

export const PARTITION_ID = new Label('PartitionId');
export const IOT_HUB = new Label('IoTHub');

/** A replay must give the same rows, so an event counts as processed when it arrived. */
export const HUB_FIELDS = [
  new Label('EventProcessedUtcTime'),
  PARTITION_ID,
  new Label('EventEnqueuedUtcTime'),
  IOT_HUB,
];

export const isHubField = (name: string): boolean => HUB_FIELDS.some(({ folded }) => folded === name.toLowerCase());
