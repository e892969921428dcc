import { createHash } from 'node:crypto';
import type { Cause } from '../rows/heads.js';
import { DateTime } from '../values/date-time.js';
import type { SqlRecord, Value } from '../values/value.js';

export const recordOf = (fields: Readonly<Record<string, Value | undefined>>): SqlRecord =>
  new Map(Object.entries(fields).map(([name, value]) => [name, value ?? null]));

export interface Envelope {
  readonly partitionKey?: string;
  readonly iotHub?: SqlRecord;
  /** These are the message's own properties. */
  readonly user?: SqlRecord;
}

/** Gives what GetMetadataPropertyValue reads. */
export function metadataOf(
  { stream, partition, offset, element, arrivalMs }: Cause,
  { partitionKey, iotHub, user }: Envelope,
): SqlRecord {
  const arrival = arrivalMs === undefined ? null : DateTime.fromMicros(Math.round(arrivalMs * 1000));
  const hex = createHash('sha256')
    .update(JSON.stringify([stream, partition, offset, element, arrivalMs]))
    .digest('hex');
  return recordOf({
    EventId: hex.slice(0, 32).replace(/^(.{8})(.{4}).(.{3}).(.{3})/, '$1-$2-8$3-8$4-'),
    EventHub: recordOf({
      EventEnqueuedUtcTime: arrival,
      EventProcessedUtcTime: arrival,
      PartitionId: partition,
      Offset: `${offset}`,
      SequenceNumber: offset,
      PartitionKey: partitionKey,
      Publisher: null,
      IoTConnectionDeviceId: iotHub?.get('ConnectionDeviceId'),
    }),
    IoTHub: iotHub,
    User: user ?? new Map(),
  });
}
