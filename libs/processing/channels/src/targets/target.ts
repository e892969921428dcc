import type { LookupAddress } from 'node:dns';
import type { ChannelTarget, ChannelType } from '#core/api';
import type { StoredNotice } from '../messages/placeholders.js';
import type { Wording } from '../messages/template.js';

/** This is one try to send notices. */
export interface Sending {
  readonly wording: Wording;
  readonly notices: readonly StoredNotice[];
  /** It is the same on each try of the same notices. */
  readonly requestId: string;
  /** These are the target's addresses, which the guard has let through. */
  readonly addresses: LookupAddress[];
  readonly publish: (topic: string, payloads: readonly string[]) => Promise<void>;
}

/** This is how one type of channel is reached. */
export interface Target<Type extends ChannelType = ChannelType> {
  /** A try is one message to people, a request for one notice, or a batch for a program. */
  unitOf(wording: Wording): 'message' | 'notice' | 'batch';
  /** Gives the address that it connects to, if it leaves the hub. */
  urlOf?(target: ChannelTarget<Type>): string;
  /** Refuses what the schema cannot. */
  check?(target: ChannelTarget<Type>): void;
  /** Without this, a template is text. */
  isJson?(template: string): boolean;
  send(target: ChannelTarget<Type>, sending: Sending): Promise<void>;
}
