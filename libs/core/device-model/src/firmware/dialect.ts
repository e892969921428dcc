import { isJsonObject, type JsonObject } from '#core/base';

export type RelayState = 'on' | 'off';

/** This is what one message of a device says. */
export interface Answer {
  /** Each is in lower case, under its subject. A relay's subject is its name in the twin. */
  readonly values: Readonly<Record<string, string>>;
  /** These belong in the twin's reported properties. */
  readonly reported: Readonly<Record<string, string | number>>;
}

/** This is an answer that would show that a command was carried out. */
export interface Expectation {
  readonly subject: string;
  /** Without it any value will do, and `toggle` asks for a change. */
  readonly value?: string;
}

export interface TopicMessage {
  readonly topic: string;
  readonly body: string;
}

/** This is how one device's stock firmware speaks. */
export interface Dialect {
  /** The body is read only on a topic that answers come on. */
  answerIn(topic: string, body: { toString(): string }): Answer | undefined;
  /** One of them is enough. */
  expectationsOf(command: TopicMessage): Expectation[];
  /** Relays count from 1. */
  switching(relay: number, state: RelayState, reported: JsonObject): TopicMessage;
  /** Makes it report a relay, if it says nothing to a command that changes nothing. */
  inquiry?(relay: number, reported: JsonObject): TopicMessage | undefined;
}

export const MAX_RELAYS = 32;

export const relayName = (relay: number): string => `relay${relay}`;

export const isRelay = (relay: number): boolean => relay >= 1 && relay <= MAX_RELAYS;

export function objectIn(text: string): JsonObject {
  try {
    const value: unknown = JSON.parse(text);
    return isJsonObject(value) ? value : {};
  } catch {
    return {};
  }
}

/** Gives what follows the prefix. */
export const after = (prefix: string, topic: string): string | undefined =>
  topic.startsWith(prefix) ? topic.slice(prefix.length) : undefined;
