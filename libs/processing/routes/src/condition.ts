import { compileCondition, parseCondition, type Path } from '#languages/hub-query';
import { suggestion, type QueryLimits } from '#languages/syntax';
import { Message, type Getter } from './message.js';

export interface Condition {
  /** Gives its value for the record that the message shows. Only `true` is a match. */
  readonly on: (message: Message) => Getter;
  readonly readsTwin: boolean;
}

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

export function conditionOf(written: string, limits: QueryLimits): Condition {
  // IoT Hub takes an empty condition for true.
  const parsed = parseCondition(written.trim() ? written : 'true', limits);
  let readsTwin = false;

  const getterOf = ({ root, isEscaped, steps, span }: Path, message: Message): Getter => {
    const name = root.toLowerCase();
    if (isEscaped || !name.startsWith('$')) {
      if (steps.length > 0) {
        const remedy = 'Begin with $body or $twin, or put a name with a dot in [[double brackets]].';
        throw parsed.text.error(span, `The property "${root}" is text, and has no members. ${remedy}`);
      }
      // On IoT Hub's own events it is an application property.
      return name === HEADERS.messageSchema ? message.header(name) : message.property(name);
    }
    if (name === '$body') return message.body(steps);
    if (name === '$twin') {
      readsTwin = true;
      return message.twin(steps);
    }
    const source = BY_LOWER_CASE.get(name);
    // Text has no members.
    if (source) return steps.length > 0 ? () => undefined : source(message);
    const remedy = suggestion(root, SYSTEM_NAMES) || ` An application property of that name is [[${root}]].`;
    throw parsed.text.error(span, `There is no system property ${root}.${remedy}`);
  };
  const on = (message: Message) => compileCondition<void>(parsed, (path) => getterOf(path, message));
  // This finds its faults, and whether it names the twin.
  on(new Message(0));
  return { on, readsTwin };
}
