import type { Path } from '#languages/hub-query';
import { suggestion, type QueryText } from '#languages/syntax';
import type { Getter, Message } from './message.js';

/** IoT Hub's names in conditions, with the headers that they stand for. A header's own name works too. */
const HEADERS = {
  connectionDeviceId: 'iothub-connection-device-id',
  connectionModuleId: 'iothub-connection-module-id',
  connectionDeviceGenerationId: 'iothub-connection-auth-generation-id',
  connectionAuthMethod: 'iothub-connection-auth-method',
  messageSource: 'iothub-message-source',
  messageSchema: 'iothub-message-schema',
  interfaceId: 'iothub-interface-id',
  creationTimeUtc: 'iothub-creation-time-utc',
  expiryTimeUtc: 'absolute-expiry-time',
  contentType: 'content-type',
  contentEncoding: 'content-encoding',
  messageId: 'message-id',
  correlationId: 'correlation-id',
  userId: 'user-id',
  to: 'to',
  'dt-subject': 'dt-subject',
  'dt-dataschema': 'dt-dataschema',
};

type Source = (message: Message) => Getter;

const arrival: Source = (message) => message.arrival();
const TEXTS = new Map<string, Source>([
  ['$enqueuedTime', arrival],
  ['$iothub-enqueuedtime', arrival],
  ...Object.entries(HEADERS).flatMap((names) =>
    names.map((name) => [`$${name}`, (message: Message) => message.header(names[1])] as const),
  ),
]);
const BY_LOWER_CASE = new Map([...TEXTS].map(([name, source]) => [name.toLowerCase(), source]));
const SYSTEM_NAMES = ['$body', '$twin', ...TEXTS.keys()];

/** Gives the value of a path that begins with `$`. What `$twin` means is up to the caller. */
export function systemGetter({ root, steps, span }: Path, message: Message, text: QueryText): Getter {
  const name = root.toLowerCase();
  if (name === '$body') return message.body(steps);
  const source = BY_LOWER_CASE.get(name);
  // Text has no members.
  if (source) return steps.length > 0 ? () => undefined : source(message);
  const remedy = suggestion(root, SYSTEM_NAMES) || ` Write [[${root}]] for a name of your own.`;
  throw text.error(span, `There is no system property ${root}.${remedy}`);
}
