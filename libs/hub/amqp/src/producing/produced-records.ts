import type { Message } from 'rhea';
import { TidegateError } from '#core/base';
import { producedHeaders, type NewRecord } from '#core/events';
import {
  applicationPropertiesOf,
  bodyOf,
  dataSectionsOf,
  decodeMessage,
  idTextOf,
  textOf,
  userIdOf,
  withoutUndefined,
} from '../wire/messages.js';

/** Each data section of such a message is a whole encoded message. */
export const BATCH_FORMAT = 0x80013700;
/** As over HTTP. Every event of a batch stores the key again. */
const MAX_KEY_LENGTH = 1024;

/** The events of one transfer. If one is damaged, there are none. */
export function toRecords(bytes: Buffer, format: number, policy: string): NewRecord[] {
  if (format !== BATCH_FORMAT) return [toRecord(decodeMessage(bytes, format), null, policy)];
  const envelope = decodeMessage(bytes);
  const events = dataSectionsOf(envelope);
  if (!events) throw new TidegateError('batch.invalid', 'A batch must hold its events in data sections.');
  const key = keyOf(envelope);
  return events.map((event) => toRecord(decodeMessage(event), key, policy));
}

/** Of a sender's annotations only the key is read: the others are for the hub to state. */
function toRecord(message: Message, batchKey: Buffer | null, policy: string): NewRecord {
  const system = withoutUndefined({
    'message-id': idTextOf(message.message_id),
    'correlation-id': idTextOf(message.correlation_id),
    'user-id': userIdOf(message),
    to: textOf(message.to),
    'content-type': textOf(message.content_type),
    'content-encoding': textOf(message.content_encoding),
    'absolute-expiry-time': textOf(message.absolute_expiry_time),
  });
  const headers = producedHeaders(policy, { system, application: applicationPropertiesOf(message) });
  return { key: batchKey ?? keyOf(message), headers, body: bodyOf(message) };
}

function keyOf({ message_annotations }: Message): Buffer | null {
  const key = textOf(message_annotations?.['x-opt-partition-key']);
  if (!key) return null;
  if (key.length <= MAX_KEY_LENGTH) return Buffer.from(key);
  throw new TidegateError('key.invalid', `A partition key may have ${MAX_KEY_LENGTH} characters.`);
}
