import { itemAt, TidegateError } from '#core/base';
import {
  faultsOf,
  fromBinaryMode,
  InvalidEventsError,
  isJsonType,
  mediaTypeOf,
  orderingKey,
  STRUCTURED_TYPE,
  type CloudEvent,
} from '#core/events';
import { parseEvent, parseJson, splitJson } from '#core/scanner';
import type { Settings } from '#platform/settings';

export interface Post {
  readonly headers: Readonly<Record<string, readonly string[] | undefined>>;
  readonly body: Buffer;
}

export interface PostedEvents {
  readonly contentType: string;
  /** Each body is the sender's own text, so numbers keep every digit. Only a word such as `nan` becomes null. */
  readonly events: readonly { readonly body: Buffer; readonly value: unknown; readonly key?: string }[];
}

type Limits = Pick<Settings, 'maxJsonDepth' | 'maxMessageBytes' | 'maxRequestEvents'> & {
  /** Stands in for `JSON.parse`. */
  readonly parse?: (text: string) => unknown;
};

const BATCH_TYPE = 'application/cloudevents-batch+json';

/** The events of one request, as CloudEvents in any HTTP mode or as plain JSON. One fault refuses them all. */
export function readPostedEvents(post: Post, limits: Limits): PostedEvents {
  const type = mediaTypeOf(post.headers['content-type']?.[0]);
  if (type === STRUCTURED_TYPE || type === BATCH_TYPE) return readStructured(post.body, type === BATCH_TYPE, limits);
  if (!type.startsWith('application/cloudevents')) {
    if (Object.keys(post.headers).some((name) => name.startsWith('ce-'))) return readBinary(post, limits);
    if (isJsonType(type)) return { contentType: 'application/json', events: readJson(post.body, limits).events };
  }
  throw new TidegateError(
    'body.unsupported',
    `Events cannot be read from ${type ? `Content-Type ${type}` : 'a body with no Content-Type'}.`,
    `Send application/json, ${STRUCTURED_TYPE} or ${BATCH_TYPE}, or any body with ce- headers. ` +
      'A definition also takes application/x-ndjson and text/csv.',
  );
}

function readStructured(body: Buffer, isBatch: boolean, limits: Limits): PostedEvents {
  const { isArray, events } = readJson(body, limits);
  if (isArray !== isBatch) {
    throw new TidegateError(
      'body.invalid',
      `An array of CloudEvents is sent as ${BATCH_TYPE}, and one event as ${STRUCTURED_TYPE}.`,
    );
  }
  InvalidEventsError.throwIfAny(events, ({ value }) => faultsOf(value));
  return {
    contentType: STRUCTURED_TYPE,
    events: events.map((event) => ({ ...event, key: orderingKey(event.value as CloudEvent) })),
  };
}

function readBinary(post: Post, limits: Limits): PostedEvents {
  assertSizes([post.body], limits);
  const { attributes, json, faults } = fromBinaryMode(post, limits.maxJsonDepth);
  InvalidEventsError.throwIfAny([attributes], () => faults);
  assertSizes([json], limits);
  return {
    contentType: STRUCTURED_TYPE,
    events: [
      {
        body: json,
        value: parseJson(json, Infinity, limits.parse),
        key: orderingKey(attributes as unknown as CloudEvent),
      },
    ],
  };
}

/** Count and sizes are checked before anything is parsed, so that a refusal is quick. */
function readJson(body: Buffer, limits: Limits): { isArray: boolean; events: PostedEvents['events'] } {
  const bodies: Buffer[] = [];
  splitJson(body, limits.maxJsonDepth, (element) => assertCount(bodies.push(element), limits));
  assertSizes(bodies, limits);
  const value = parseEvent(body, Infinity, limits.parse);
  const values: unknown[] = Array.isArray(value) ? value : [value];
  return { isArray: values === value, events: bodies.map((body, index) => ({ body, value: values[index] })) };
}

export function assertCount(events: number, { maxRequestEvents }: Limits): void {
  if (events <= maxRequestEvents) return;
  throw new TidegateError(
    'body.too_large',
    `The request has more than the limit of ${maxRequestEvents} events.`,
    'Send it in parts.',
  );
}

function assertSizes(bodies: readonly Buffer[], { maxMessageBytes }: Limits): void {
  const index = bodies.findIndex(({ length }) => length > maxMessageBytes);
  if (index < 0) return;
  throw new TidegateError(
    'event.too_large',
    `Event ${index} has ${itemAt(bodies, index).length} bytes, and the limit is ${maxMessageBytes}.`,
  );
}
