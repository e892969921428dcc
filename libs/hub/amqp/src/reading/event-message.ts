// A stored record, laid out as IoT Hub's built-in endpoint lays out an event.
import rhea, { type Message } from 'rhea';
import { propertiesOf, type LogRecord, type SystemProperty } from '#core/events';
import type { ObservedEvent } from './last-event.js';
import type { EventPosition } from './partition-ends.js';

const asText = (text: string) => text;
const asTime = (text: string) => (Number.isNaN(Date.parse(text)) ? undefined : new Date(text));

/** The headers that AMQP has fields for. The hub's others become annotations. */
const FIELDS: Partial<Record<SystemProperty, readonly [field: keyof Message, convert: (text: string) => unknown]>> = {
  'message-id': ['message_id', asText],
  'correlation-id': ['correlation_id', asText],
  'user-id': ['user_id', (text) => Buffer.from(text)],
  to: ['to', asText],
  'content-type': ['content_type', asText],
  'content-encoding': ['content_encoding', asText],
  'absolute-expiry-time': ['absolute_expiry_time', asTime],
};

export const lastEventFields = ({ offset, arrivalMs }: EventPosition): object => ({
  last_enqueued_sequence_number: rhea.types.wrap_long(offset),
  last_enqueued_offset: String(offset),
  last_enqueued_time_utc: new Date(arrivalMs),
});

export function toEventMessage(record: LogRecord, last?: ObservedEvent): Message {
  const { properties, systemProperties } = propertiesOf(record);
  const arrival = new Date(record.arrivalMs);
  const annotations: Record<string, unknown> = {
    'x-opt-sequence-number': rhea.types.wrap_long(record.offset),
    'x-opt-offset': String(record.offset),
    'x-opt-enqueued-time': arrival,
  };
  const deviceId = systemProperties['iothub-connection-device-id'];
  const key = record.key?.toString();
  if (deviceId !== undefined) annotations['iothub-enqueuedtime'] = arrival;
  if (key !== undefined && key !== deviceId) annotations['x-opt-partition-key'] = key;

  const fields: Record<string, unknown> = {};
  for (const [name, text] of Object.entries(systemProperties)) {
    const [field, convert] = FIELDS[name as SystemProperty] ?? [];
    const value = text === null ? undefined : convert?.(text);
    if (field && value !== undefined) fields[field] = value;
    else if (name !== 'tidegate-format') annotations[name] = text;
  }
  return {
    ...fields,
    delivery_annotations: last && {
      ...lastEventFields(last),
      runtime_info_retrieval_time_utc: new Date(last.seenAtMs),
    },
    message_annotations: annotations,
    application_properties: Object.keys(properties).length > 0 ? properties : undefined,
    body: rhea.message.data_section(record.body) as unknown,
  };
}
