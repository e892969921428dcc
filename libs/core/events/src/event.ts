import { parseEvent } from '#core/scanner';
import type { LogRecord } from './record.js';
import { deviceIdOf, propertiesOf, type Properties } from './record-format.js';

/** This is an event as a processor sees it. */
export interface HubEvent {
  readonly partition: number;
  readonly offset: number;
  /** This is when the hub stored it. */
  readonly enqueuedTime: Date;
  /** This is the authenticated sender, also in a route's copy. Emitted and posted events have none. */
  readonly deviceId: string | undefined;
  /** This is what the sender added. A name sent with no value is null. */
  readonly properties: Properties;
  /** This is what the hub stamped, and the message's id, content type and the like. */
  readonly systemProperties: Properties;
  readonly body: Buffer;
  /** Gives the parsed body, and throws if it is not JSON. A bare word for no reading, such as `nan`, is null. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- as with JSON.parse, the caller knows the shape
  json<Body = any>(): Body;
}

interface Reading {
  readonly maxJsonDepth: number;
  readonly onJson: (event: HubEvent) => void;
}

class StoredEvent implements HubEvent {
  readonly partition: number;
  readonly offset: number;
  readonly enqueuedTime: Date;
  readonly deviceId: string | undefined;
  readonly body: Buffer;
  readonly #record: LogRecord;
  readonly #reading: Reading;
  #headers: ReturnType<typeof propertiesOf> | undefined;
  #json: unknown;

  constructor(record: LogRecord, reading: Reading) {
    this.partition = record.partition;
    this.offset = record.offset;
    this.enqueuedTime = new Date(record.arrivalMs);
    this.deviceId = deviceIdOf(record);
    this.body = record.body;
    this.#record = record;
    this.#reading = reading;
  }

  get properties(): Properties {
    return (this.#headers ??= propertiesOf(this.#record)).properties;
  }

  get systemProperties(): Properties {
    return (this.#headers ??= propertiesOf(this.#record)).systemProperties;
  }

  json<Body>(): Body {
    this.#reading.onJson(this);
    return (this.#json ??= parseEvent(this.body, this.#reading.maxJsonDepth)) as Body;
  }
}

export const toEvent = (record: LogRecord, reading: Reading): HubEvent => new StoredEvent(record, reading);

/** A string is sent as its text, bytes as they are, and anything else as JSON. */
export function encodeBody(body: unknown): { body: Buffer; isJson: boolean } {
  if (typeof body === 'string' || body instanceof Uint8Array) return { body: Buffer.from(body), isJson: false };
  const json = JSON.stringify(body) as string | undefined;
  if (json === undefined) throw new TypeError(`A body is text, bytes or a JSON value, not ${typeof body}.`);
  return { body: Buffer.from(json), isJson: true };
}
