import type { Message } from 'rhea';
import { TidegateError } from '#core/base';
import type { Message as IngressMessage } from '#streams/streams';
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
/** HTTP has the same limit, since every event of a batch stores the key again. */
const MAX_KEY_LENGTH = 1024;

/** The events of one transfer. If one is damaged, there are none. */
export function toMessages(bytes: Buffer, format: number): IngressMessage[] {
  if (format !== BATCH_FORMAT) return [toMessage(decodeMessage(bytes, format))];
  const envelope = decodeMessage(bytes);
  const events = dataSectionsOf(envelope);
  if (!events) throw new TidegateError('batch.invalid', 'A batch must hold its events in data sections.');
  const key = keyOf(envelope);
  return events.map((event) => toMessage(decodeMessage(event), key));
}

/** Of a sender's annotations only the key is read: the others are for the hub to state. */
function toMessage(message: Message, batchKey?: string): IngressMessage {
  const system = withoutUndefined({
    'message-id': idTextOf(message.message_id),
    'correlation-id': idTextOf(message.correlation_id),
    'user-id': userIdOf(message),
    to: textOf(message.to),
    'content-type': textOf(message.content_type),
    'content-encoding': textOf(message.content_encoding),
    'absolute-expiry-time': textOf(message.absolute_expiry_time),
  });
  const properties = { system, application: applicationPropertiesOf(message) };
  return { body: bodyOf(message), properties, key: batchKey ?? keyOf(message) };
}

function keyOf({ message_annotations }: Message): string | undefined {
  const key = textOf(message_annotations?.['x-opt-partition-key']);
  if (!key) return undefined;
  if (key.length <= MAX_KEY_LENGTH) return key;
  throw new TidegateError('key.invalid', `A partition key may have ${MAX_KEY_LENGTH} characters.`);
}
