import { sum, TidegateError } from '#core/base';
import {
  deviceHeaders,
  policyHeaders,
  propertyBytes,
  type NewRecord,
  type Sender as Device,
  type StampedProperties,
} from '#core/events';
import { MAX_RECORD_BYTES, partitionForKey } from '#platform/kafka';
import { bytesOf, type CountingWriter } from './counting-writer.js';

export type Sender =
  Device | { readonly policy: string; /** It is the key of an MQTT client's messages. */ readonly clientId?: string };

export interface Message {
  readonly body: Buffer;
  /** Messages in a row that share this object have their headers encoded once. */
  readonly properties: StampedProperties;
  /** Messages with one key keep their order. A device's id takes its place. */
  readonly key?: string | undefined;
  /** Its size as it was sent, if the hub has converted it since. */
  readonly sentBytes?: number;
}

export interface Target {
  readonly name: string;
  readonly partitions: number;
  /** Only messages with no key go there, since jobs count on a key's partition. */
  readonly partition?: number | undefined;
}

export const sentBytesOf = ({ sentBytes, body, properties }: Message): number =>
  sentBytes ?? body.length + propertyBytes(properties);

interface Encoded {
  readonly properties: StampedProperties;
  readonly headers: Buffer;
  readonly propertyBytes: number;
}

/**
 * One sender's way into one stream. Sending resolves once Kafka has the messages, and throws at once for one that is
 * too large. After a rejection, Kafka may or may not have them.
 */
export class Channel {
  /** Counts all that it has sent, as that is stored. */
  bytes = 0;
  readonly #isDevice: boolean;
  readonly #ownKey: Buffer | null;
  /** It takes the messages that have no key of their own. */
  readonly #partition: number;
  #encoded: Encoded | undefined;

  constructor(
    private readonly sender: Sender,
    private readonly target: Target,
    turn: number,
    private readonly writer: CountingWriter,
    private readonly maxMessageBytes: number,
  ) {
    const id = 'deviceId' in sender ? sender.deviceId : sender.clientId;
    this.#isDevice = 'deviceId' in sender;
    this.#ownKey = id === undefined ? null : Buffer.from(id);
    this.#partition = partitionForKey(this.#ownKey, target.partitions, target.partition ?? turn);
  }

  /** Messages that share a batch in Kafka share the promise, so a caller can wait once for many. */
  send(message: Message): Promise<void> {
    const { sentBytes, body, properties } = message;
    if (this.#isDevice) this.#assertSize(sentBytes ?? body.length + this.#encode(properties).propertyBytes);
    return this.#append(this.#recordOf(message));
  }

  /** If one is refused, none is stored. */
  sendAll(messages: readonly Message[]): Promise<unknown> {
    this.assertFit(messages);
    const records = messages.map((message) => this.#recordOf(message));
    return Promise.all(new Set(records.map((record) => this.#append(record))));
  }

  /** A device's batch counts as one message, as in IoT Hub. A policy's request has limits of its own. */
  assertFit(messages: readonly Message[]): void {
    if (this.#isDevice) this.#assertSize(sum(messages.map(sentBytesOf)));
  }

  #assertSize(bytes: number): void {
    const limit = this.maxMessageBytes;
    if (bytes > limit)
      throw new TidegateError('message.too_large', `A message had ${bytes} bytes, and the limit is ${limit}.`);
  }

  #recordOf({ key, properties, body }: Message): NewRecord {
    const { headers } = this.#encode(properties);
    const record = { key: this.#ownKey ?? (key === undefined ? null : Buffer.from(key)), headers, body };
    if (bytesOf(record) <= MAX_RECORD_BYTES) return record;
    // A message within its own limit can grow, as when its key is part of its body, or its values become text.
    throw new TidegateError(
      'event.too_large',
      `With its key and properties, an event takes ${bytesOf(record)} bytes to store, and the limit is ${MAX_RECORD_BYTES}.`,
    );
  }

  #encode(properties: StampedProperties): Encoded {
    if (this.#encoded?.properties === properties) return this.#encoded;
    const { sender } = this;
    return (this.#encoded =
      'deviceId' in sender
        ? { properties, headers: deviceHeaders(sender, properties), propertyBytes: propertyBytes(properties) }
        : { properties, headers: policyHeaders(sender.policy, properties), propertyBytes: 0 });
  }

  #append(record: NewRecord): Promise<void> {
    const { key } = record;
    const partition = key && key !== this.#ownKey ? partitionForKey(key, this.target.partitions) : this.#partition;
    const bytes = bytesOf(record);
    this.bytes += bytes;
    return this.writer.append(partition, record, bytes);
  }
}
