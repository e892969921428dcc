import { compileCondition, parseCondition, type Evaluator, type Path } from '#languages/hub-query';
import { suggestion, type QueryLimits } from '#languages/syntax';
import type { Message } from './message.js';

export interface Condition {
  /** Only `true` is a match. */
  readonly evaluate: Evaluator<Message>;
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

const header =
  (name: string): Evaluator<Message> =>
  ({ headers }) =>
    headers.systemProperties[name];
const enqueuedTime: Evaluator<Message> = ({ record }) => new Date(record.arrivalMs).toISOString();

const SYSTEM_NAMES = new Map<string, Evaluator<Message>>([
  ['$body', ({ body }) => body],
  ['$twin', ({ twin }) => twin],
  ['$enqueuedTime', enqueuedTime],
  ['$iothub-enqueuedtime', enqueuedTime],
  ...Object.entries(HEADERS).flatMap((names) => names.map((name) => [`$${name}`, header(names[1])] as const)),
]);
const BY_LOWER_CASE = new Map([...SYSTEM_NAMES].map(([name, evaluate]) => [name.toLowerCase(), evaluate]));

export function conditionOf(written: string, limits: QueryLimits): Condition {
  // IoT Hub takes an empty condition for true.
  const parsed = parseCondition(written.trim() ? written : 'true', limits);
  let readsTwin = false;

  const rootOf = ({ root, isEscaped, steps, span }: Path): Evaluator<Message> => {
    const name = root.toLowerCase();
    if (isEscaped || !name.startsWith('$')) {
      if (steps.length > 0) {
        const remedy = 'Begin with $body or $twin, or put a name with a dot in [[double brackets]].';
        throw parsed.text.error(span, `The property "${root}" is text, and has no members. ${remedy}`);
      }
      // On IoT Hub's own events it is an application property.
      return name === HEADERS.messageSchema ? header(name) : (message) => message.property(name);
    }
    readsTwin ||= name === '$twin';
    const evaluate = BY_LOWER_CASE.get(name);
    if (evaluate) return evaluate;
    const remedy =
      suggestion(root, [...SYSTEM_NAMES.keys()]) || ` An application property of that name is [[${root}]].`;
    throw parsed.text.error(span, `There is no system property ${root}.${remedy}`);
  };
  const evaluate = compileCondition(parsed, rootOf);
  return { evaluate, readsTwin };
}
