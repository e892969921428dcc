import type { IPublishPacket } from 'mqtt-packet';
import {
  deviceHeaders,
  distinctProperties,
  propertyBytes,
  type Header,
  type MessageProperties,
  type NewRecord,
  type Sender,
} from '#core/events';
import { partsOf, type Disconnect } from '#devices/registry';
import type { Settings } from '#platform/settings';
import { asCloudEvent, withPacketProperties } from './packet-properties.js';
import type { TopicRights } from './topic-rights.js';

type Message = Pick<IPublishPacket, 'topic' | 'payload' | 'properties'> & { readonly retain?: boolean };

interface Described extends Omit<Message, 'payload'> {
  readonly headers: Buffer;
  readonly bytes: number;
}

/** Turns what one authenticated device sends into records, or says why it may not send it. */
export class Messages {
  readonly key: Buffer;
  readonly #sender: Sender;
  /** Devices repeat their topic, so its headers are encoded once. */
  #last: Described | undefined;

  constructor(
    { clientId, generationId, method }: Pick<Sender, 'generationId' | 'method'> & { clientId: string },
    private readonly modelId: string | undefined,
    private readonly rights: TopicRights,
    private readonly limits: Pick<Settings, 'maxMessageBytes' | 'maxJsonDepth'>,
  ) {
    this.#sender = { ...partsOf(clientId), generationId, method };
    this.key = Buffer.from(this.#sender.deviceId);
  }

  toRecord(message: Message, extra?: Header): NewRecord | Disconnect {
    const { topic, retain, properties } = message;
    const body = message.payload as Buffer;
    const isUsual = !extra && !properties;
    if (isUsual && this.#last?.topic === topic && this.#last.retain === retain) return this.#record(this.#last, body);

    const ofTopic = this.rights.publishing(topic);
    if (typeof ofTopic === 'string') return { code: 'foreign-topic', reason: ofTopic };
    const stamps: Header[] = [...(retain ? [['mqtt-retain', 'true'] as const] : []), ...(extra ? [extra] : [])];
    const all = withPacketProperties(ofTopic, properties, stamps);
    const described = { topic, retain, headers: this.#headers(all), bytes: propertyBytes(all) };
    if (isUsual) this.#last = described;
    const record = this.#record(described, body);
    if (!properties || 'code' in record) return record;

    const event = asCloudEvent(properties, body, this.limits.maxJsonDepth);
    if (typeof event === 'string') return { code: 'invalid-event', reason: event };
    return event
      ? { ...record, body: event.body, headers: this.#headers({ ...all, system: { ...all.system, ...event.system } }) }
      : record;
  }

  #headers({ system, application }: MessageProperties): Buffer {
    return deviceHeaders(this.#sender, {
      system: { ...system, ...(this.modelId && { 'dt-dataschema': this.modelId }) },
      application: distinctProperties(application),
    });
  }

  #record({ headers, bytes }: Described, body: Buffer): NewRecord | Disconnect {
    const [size, limit] = [body.length + bytes, this.limits.maxMessageBytes];
    return size > limit
      ? { code: 'too-large', reason: `A message had ${size} bytes, and the limit is ${limit}.` }
      : { key: this.key, headers, body };
  }
}
