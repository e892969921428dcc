import { channelTypeOf, type ChannelType, type NewChannel } from '#core/api';
import { must } from '#core/base';
import { ntfy, slack, teams, telegram } from './chats.js';
import { email } from './email.js';
import { mqtt } from './mqtt.js';
import type { Target } from './target.js';
import { webhook } from './webhook.js';

const TARGETS: { readonly [Type in ChannelType]: Target<Type> } = {
  email,
  slack,
  teams,
  telegram,
  ntfy,
  webhook,
  mqtt,
};

/** Gives a channel's target, and the way to reach it. */
export function targetOf(channel: NewChannel) {
  const type = channelTypeOf(channel);
  return { type, way: TARGETS[type] as Target, target: must(channel[type], 'a channel has the member of its type') };
}
