// The hub's errors, in the terms from which Azure's SDKs pick an error class and decide whether to try again.
import { errorText, plainText, TidegateError, type ErrorKind } from '#core/base';
import { isUnreachable } from '#platform/postgres';

export interface AmqpFault {
  readonly condition: string;
  readonly description: string;
  /** Empty, but Python's client cannot read an error without it. */
  readonly info: object;
  /** The answer to a request carries it. */
  readonly status: number;
}

const OF_KIND: Record<ErrorKind, readonly [condition: string, status: number]> = {
  invalid: ['com.microsoft:argument-error', 400],
  unauthorized: ['amqp:unauthorized-access', 401],
  forbidden: ['amqp:unauthorized-access', 401],
  not_found: ['amqp:not-found', 404],
  exists: ['amqp:not-allowed', 409],
  conflict: ['amqp:not-allowed', 409],
  stale: ['amqp:precondition-failed', 412],
  too_large: ['amqp:link:message-size-exceeded', 413],
  unsupported: ['amqp:not-implemented', 501],
  full: ['amqp:resource-limit-exceeded', 403],
  unimplemented: ['amqp:not-implemented', 501],
  bad_answer: ['amqp:internal-error', 502],
  unavailable: ['com.microsoft:timeout', 503],
  timeout: ['com.microsoft:timeout', 504],
};

const OF_CODE: Partial<Record<TidegateError['code'], string>> = {
  'frame.invalid': 'amqp:connection:framing-error',
  'encoding.invalid': 'amqp:decode-error',
  'gateway.unavailable': 'amqp:connection:forced',
  'ownership.conflict': 'amqp:link:stolen',
  'position.invalid': 'com.microsoft:argument-out-of-range',
  'queue.full': 'com.microsoft:server-busy',
};

/** It quotes what the client sent, and must fit the smallest frame that a client may ask for. */
const MAX_DESCRIPTION_LENGTH = 400;

export const isExpected = (error: unknown): boolean => error instanceof TidegateError || isUnreachable(error);

export function toAmqpFault(error: unknown): AmqpFault {
  if (!isExpected(error)) {
    return {
      condition: 'amqp:internal-error',
      description: "The hub failed. See service-gateway's log.",
      info: {},
      status: 500,
    };
  }
  const known =
    error instanceof TidegateError ? error : new TidegateError('database.unavailable', 'Postgres is not available.');
  const [condition, status] = OF_KIND[known.kind];
  const text = plainText(errorText(known), MAX_DESCRIPTION_LENGTH);
  // Without these words the Event Hubs SDK for Node takes "not found" for a network fault.
  const description = known.kind === 'not_found' ? `${text} (status-code: 404)` : text;
  return { condition: OF_CODE[known.code] ?? condition, description, info: {}, status };
}

export const STOPPING = new TidegateError('gateway.unavailable', 'This gateway is stopping.', 'Connect again.');
