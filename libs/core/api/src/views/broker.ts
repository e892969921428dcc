import type { QoS } from '#core/events';

/** An MQTT client that is connected under a policy, or whose session waits for it. */
export interface ClientView {
  readonly policy: string;
  readonly clientId: string;
  readonly connected: boolean;
  /** When it connected or left. */
  readonly since: string;
  /** When the session of a client that has left ends. */
  readonly expiresAt: string | null;
  readonly subscriptions: Readonly<Record<string, QoS>>;
}

/** Something that the hub refused a policy's client, or could not give it. */
export interface ClientFault {
  readonly policy: string;
  readonly clientId: string;
  readonly at: string;
  readonly reason: string;
}

/** A topic with its last message. */
export interface TopicView {
  readonly topic: string;
  readonly time: string;
  /** Whether the topic has a retained message, which may be older than this one. */
  readonly retained: boolean;
  readonly bytes: number;
  /** The payload, if it is text. Of a long one, only the start. */
  readonly body?: string;
  readonly bodyBase64?: string;
}
