import type { JsonObject } from '#core/base';
import type { CommandRoute } from '#devices/registry';

/** What one message says of one device. */
export interface Reading {
  /** It has none if the message is about its sender. */
  readonly device?: string | undefined;
  /** It has none if the message only tells a state. */
  readonly fields?: JsonObject | undefined;
  /** It has none if the message states no time of its own. */
  readonly time?: string | undefined;
  readonly isOnline?: boolean | undefined;
  readonly route?: CommandRoute | undefined;
}

/** A message cannot be decoded. It becomes a dead letter with this reason. */
export class DecodeError extends Error {}

/** What a format may remember between messages. A value is never changed in place. */
export interface Memory {
  get<Value>(key: string): Value | undefined;
  set(key: string, value: unknown): void;
}

export interface Incoming {
  readonly topic: string;
  readonly payload: Buffer;
  readonly arrivalMs: number;
  /** This is a device's id, or policy/NAME. */
  readonly sender: string;
}

export interface Decoded {
  readonly readings: readonly Reading[];
  /** Part or all of the message could not be read. */
  readonly fault?: string | undefined;
  /** This is to be published, if the sender may speak for `device`. */
  readonly request?: { readonly device: string; readonly topic: string; readonly body: Buffer } | undefined;
}

/** An id cannot hold all that a name in a topic can. */
export const asDeviceId = (name: string): string => name.replace(/[^A-Za-z0-9\-.%_*?!(),:=@$']/gu, '_');
