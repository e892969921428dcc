// What MQTT says of a message beside its payload, as the headers of its record.
import type { Header } from './headers.js';

export const TOPIC_HEADER = 'tidegate-topic';
export const PUBLISH_HEADER = 'tidegate-publish';

export type QoS = 0 | 1 | 2;

/** These are the properties of an MQTT 5 publish that a broker passes on. */
export interface PublishProperties {
  readonly payloadFormatIndicator?: boolean;
  readonly messageExpiryInterval?: number;
  readonly contentType?: string;
  readonly responseTopic?: string;
  /** It is in base64. */
  readonly correlationData?: string;
  readonly userProperties?: Readonly<Record<string, string[]>>;
}

export interface Envelope {
  readonly topic: string;
  readonly qos: QoS;
  readonly retain: boolean;
  readonly properties?: PublishProperties | undefined;
}

/** This is where an identity sends an event that has no properties. */
export const eventTopicOf = (deviceId: string, moduleId?: string | null): string =>
  `devices/${deviceId}/${moduleId ? `modules/${moduleId}/` : ''}messages/events/`;

/** The usual event of a device needs none. */
export function envelopeHeaders(envelope: Envelope | undefined, usualTopic?: string): Header[] {
  if (!envelope) return [];
  const { topic, qos, retain, properties } = envelope;
  const headers: Header[] = topic === usualTopic ? [] : [[TOPIC_HEADER, topic]];
  if (qos !== 1 || retain || properties) headers.push([PUBLISH_HEADER, JSON.stringify({ qos, retain, properties })]);
  return headers;
}
