import type { ChannelType, NewChannel } from '../resources/channel.js';
import type { Notice } from './alarms.js';

export interface ChannelStatus {
  readonly name: string;
  readonly type: ChannelType;
  /** These notices have not left yet. */
  readonly waiting: number;
  /** These were refused for good, or have expired. They stay until someone sends them again or discards them. */
  readonly undelivered: number;
  readonly lastSentAt: Date | null;
  /** Says why it is failing, and holds no secret. */
  readonly problem: string | null;
}

/** Each of its secrets is `(hidden)`. */
export interface ChannelView extends Omit<NewChannel, 'name'>, ChannelStatus {}

export interface UndeliveredNotice {
  readonly notice: Notice;
  readonly reason: string;
}
