import type { IPublishPacket } from 'mqtt-packet';
import type { Disconnect, DisconnectCode } from '#core/api';
import { TidegateError, type ErrorKind } from '#core/base';
import { distinctProperties, STRUCTURED_TYPE, type Header, type MessageProperties } from '#core/events';
import { sentBytesOf, type Message } from '#streams/streams';
import { asCloudEvent, withPacketProperties } from './packet-properties.js';
import type { TopicRights } from './topic-rights.js';

type Publish = Pick<IPublishPacket, 'topic' | 'payload' | 'properties'> & { readonly retain?: boolean };

const DISCONNECT_OF_KIND: Partial<Record<ErrorKind, DisconnectCode>> = {
  forbidden: 'foreign-topic',
  too_large: 'too-large',
};

/** Why a message was refused. Any other error is thrown on. */
export function refusalOf(error: unknown): Disconnect {
  if (!(error instanceof TidegateError)) throw error;
  return { code: DISCONNECT_OF_KIND[error.kind] ?? 'invalid-event', reason: error.message };
}

/** Reads what one device publishes, and throws for what it may not send. */
export class Messages {
  /** Devices repeat their topic, so it is read once. */
  #last: { topic: string; retain: boolean | undefined; properties: MessageProperties } | undefined;

  constructor(
    private readonly rights: TopicRights,
    private readonly maxJsonDepth: number,
  ) {}

  read({ topic, retain, payload, properties: ofPacket }: Publish, mark?: Header): Message {
    const body = payload as Buffer;
    const isUsual = !mark && !ofPacket;
    if (isUsual && this.#last?.topic === topic && this.#last.retain === retain)
      return { body, properties: this.#last.properties };

    const ofTopic = this.rights.publishing(topic);
    if (typeof ofTopic === 'string') throw new TidegateError('topic.forbidden', ofTopic);
    const marks: Header[] = [...(retain ? [['mqtt-retain', 'true'] as const] : []), ...(mark ? [mark] : [])];
    const { system, application } = withPacketProperties(ofTopic, ofPacket, marks);
    const properties = { system, application: distinctProperties(application) };
    if (isUsual) this.#last = { topic, retain, properties };

    const event = ofPacket && asCloudEvent(ofPacket, body, this.maxJsonDepth);
    if (!event) return { body, properties };
    return {
      body: event,
      properties: { ...properties, system: { ...system, 'content-type': STRUCTURED_TYPE } },
      sentBytes: sentBytesOf({ body, properties }),
    };
  }
}
