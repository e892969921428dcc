// Reads a record as MQTT's subscribers hear it.
import { eventTopicOf, PUBLISH_HEADER, TOPIC_HEADER, type Envelope } from './envelope.js';
import type { NewRecord } from './record.js';
import { deviceIdOf, headerFinder, moduleIdOf } from './record-format.js';

type Options = Omit<Envelope, 'topic'>;

const USUAL: Options = { qos: 1, retain: false };

export const statedTopicOf = headerFinder(TOPIC_HEADER);
const findOptions = headerFinder(PUBLISH_HEADER);

/** A record that no device sent has a topic only if it was published. */
export function topicOf(record: NewRecord): string | undefined {
  const stated = statedTopicOf(record);
  if (stated !== undefined) return stated;
  const deviceId = deviceIdOf(record);
  return deviceId && eventTopicOf(deviceId, moduleIdOf(record));
}

let last = { text: '', options: USUAL };

/** Records in a row mostly have the same. */
export function publishOptionsOf(record: NewRecord): Options {
  const text = findOptions(record);
  if (text === undefined) return USUAL;
  if (text !== last.text) last = { text, options: JSON.parse(text) as Options };
  return last.options;
}
