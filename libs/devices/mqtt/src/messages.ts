import type { IPublishPacket } from 'mqtt-packet';
import type { Disconnect, DisconnectCode } from '#core/api';
import { TidegateError, type ErrorKind } from '#core/base';
import { isHubTopic, isTopic, MAX_TOPIC_BYTES } from '#core/device-model';
import { distinctProperties, type Envelope, type Header, type MessageProperties, type QoS } from '#core/events';
import type { Message } from '#streams/streams';
import { forwardedProperties, withPacketProperties } from './packet-properties.js';

/** A will is one too. */
export type Publish = Pick<IPublishPacket, 'topic' | 'payload' | 'properties'> & {
  readonly retain?: boolean | undefined;
  readonly qos?: QoS | undefined;
  /** It was too large to read, so its payload is empty in place of so many bytes. */
  readonly droppedBytes?: number;
};

export interface Published extends Message {
  readonly envelope: Envelope;
}

export interface PublishRights {
  /** Gives the properties of a message on that topic, or why it may not be sent. */
  publishing(topic: string): MessageProperties | string;
}

const DISCONNECT_OF_KIND: Partial<Record<ErrorKind, DisconnectCode>> = {
  forbidden: 'foreign-topic',
  too_large: 'too-large',
  full: 'over-limit',
  unsupported: 'protocol',
};

/** Why a message was refused. Any other error is thrown on. */
export function refusalOf(error: unknown): Disconnect {
  if (!(error instanceof TidegateError)) throw error;
  return {
    code: DISCONNECT_OF_KIND[error.kind] ?? 'invalid-event',
    reason: [error.message, error.remedy].join(' ').trim(),
  };
}

export const topicProperties = (topic: string): MessageProperties => ({ system: {}, application: [['topic', topic]] });

/** Reads what one connection publishes, and throws for what it may not send. */
export class Messages {
  /** Senders repeat their topic, so it is read once. */
  #last: { retain: boolean; envelope: Envelope; properties: MessageProperties } | undefined;

  constructor(private readonly rights: PublishRights) {}

  read({ topic, qos = 0, retain = false, payload, properties: ofPacket }: Publish, mark?: Header): Published {
    const body = payload as Buffer;
    const isUsual = !mark && !ofPacket;
    const last = this.#last;
    if (isUsual && last?.envelope.topic === topic && last.envelope.qos === qos && last.retain === retain)
      return { body, properties: last.properties, envelope: last.envelope };

    const ofTopic = this.rights.publishing(topic);
    if (typeof ofTopic === 'string') throw new TidegateError('topic.forbidden', ofTopic);
    const isAzure = isHubTopic(topic);
    if (!isAzure && !isTopic(topic)) {
      const rule = `A topic has 1 to ${MAX_TOPIC_BYTES} bytes, and no wildcard or control character.`;
      throw new TidegateError('topic.unsupported', `It published to "${topic.slice(0, 200)}". ${rule}`);
    }
    // With properties at its end, each message may have a topic of its own.
    const mayRetain = !isAzure || (isTopic(topic) && topic.endsWith('/messages/events/'));
    const envelope = { topic, qos, retain: retain && mayRetain, properties: ofPacket && forwardedProperties(ofPacket) };
    const marks: Header[] = [...(retain ? [['mqtt-retain', 'true'] as const] : []), ...(mark ? [mark] : [])];
    const { system, application } = withPacketProperties(ofTopic, ofPacket, marks);
    const properties = { system, application: distinctProperties(application), envelope };
    if (isUsual) this.#last = { retain, envelope, properties };
    return { body, properties, envelope };
  }
}
