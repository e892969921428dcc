import type { JsonObject } from '#core/base';
import type { QoS } from '#core/events';
import type { NewBridge } from '../resources/bridge.js';
import type { DecoderTerms } from '../resources/decoder.js';
import type { GroupView } from './groups.js';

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
  /** A device's id, or policy/NAME. It has none if the hub published it, or that is long ago. */
  readonly sender?: string | undefined;
  readonly bytes: number;
  /** The payload, if it is text. Of a long one, only the start. */
  readonly body?: string;
  readonly bodyBase64?: string;
}

export interface BridgeView extends NewBridge {
  readonly connected: boolean;
  /** Why it is not connected, or does not get all that it asks for. */
  readonly problem: string | null;
}

export interface DecoderView
  extends DecoderTerms, Pick<GroupView, 'lag' | 'problem' | 'deadLetters' | 'latestDeadLetterReason'> {
  readonly name: string;
  /** The pattern in use, which may be its format's default. */
  readonly pattern: string;
  readonly consumerGroup: string;
}

/** What a decoder makes of the latest messages, before it is saved. */
export interface DecoderPreview {
  readonly decoder: DecoderTerms & { readonly name: string };
  /** This is a definition whose data set takes those events, if there are any. */
  readonly definition: JsonObject | null;
  readonly results: readonly {
    readonly topic: string;
    readonly events: readonly JsonObject[];
    /** Whether it says that a device is online or offline. */
    readonly isOnline?: boolean | undefined;
    readonly fault?: string | undefined;
  }[];
}
