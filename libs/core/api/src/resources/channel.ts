import { z } from 'zod';
import { mustFind, ResourceName } from '#core/base';
import { TimeZone } from '#core/definitions';
import { PublishTopic } from '#core/device-model';
import { resourceKind } from './kind.js';
import { HIDDEN } from './secrets.js';
import { WebhookTarget } from './webhook-target.js';

const { url: HttpAddress, headers: Headers } = WebhookTarget.shape;
const Mailbox = z.email({ pattern: z.regexes.html5Email, error: 'Expected an address such as on-call@example.com' });

const Email = z.strictObject({
  url: z
    .url({ protocol: /^smtps?$/, hostname: /./, error: 'Expected smtp://HOST:PORT or smtps://HOST:PORT', abort: true })
    .refine((url) => !url.includes('@'), 'Give the user name and the password apart from the address'),
  from: Mailbox,
  to: z.array(Mailbox).min(1).max(50),
  userName: z.string().min(1).max(256).optional(),
  password: z.string().min(1).max(4096).optional(),
  ca: z.string().max(65_536).optional().describe("The CA of the server's certificate, in PEM, unless it is public."),
  insecure: z.boolean().optional().describe('Sends the password even if TLS is missing or cannot be verified.'),
});

const Webhook = z.strictObject({ url: HttpAddress, headers: Headers.unwrap().default({}) });
const Chat = z.strictObject({ url: HttpAddress });

const Telegram = z.strictObject({
  token: z.string().regex(/^\d+:[\w-]{1,256}$/, "Expected a bot's token, such as 123456:ABC-DEF"),
  chatId: z.string().regex(/^(-?\d{1,20}|@\w{1,64})$/, "Expected a chat's number as a string, or @NAME"),
  server: HttpAddress.optional().describe("A Bot API server of your own. By default, it is Telegram's."),
});

const Ntfy = z.strictObject({
  url: HttpAddress.regex(/^\w+:\/\/[^?#]+\/[\w-]{1,64}$/, 'Expected the address of a topic: https://ntfy.sh/TOPIC'),
  token: z
    .string()
    .regex(/^[\w.~+/=-]{1,4096}$/, 'Expected an access token')
    .nullable()
    .default(null),
});

const Mqtt = z.strictObject({ topic: PublishTopic });

/** A channel has one of these members, whose name is its type. */
const TARGETS = {
  email: Email,
  slack: Chat,
  teams: Chat,
  telegram: Telegram,
  ntfy: Ntfy,
  webhook: Webhook,
  mqtt: Mqtt,
};
export type ChannelType = keyof typeof TARGETS;
export type ChannelTarget<Type extends ChannelType> = z.output<(typeof TARGETS)[Type]>;
export const CHANNEL_TYPES = Object.keys(TARGETS) as ChannelType[];

export const channelTypeOf = (channel: Partial<Record<ChannelType, unknown>>): ChannelType =>
  mustFind(CHANNEL_TYPES, (type) => channel[type] !== undefined, 'a channel has a target');

const Terms = z.strictObject({
  name: ResourceName,
  ...z.object(TARGETS).partial().shape,
  template: z.string().min(1).max(2000).optional().describe('The text of a notice, with placeholders like {deviceId}.'),
  timeZone: TimeZone.default('UTC').describe('That of the times which people read.'),
  hubAlarms: z.boolean().default(true).describe("Whether it is told of the hub's own troubles."),
});

const hasOneTarget = (channel: Partial<Record<ChannelType, unknown>>) =>
  CHANNEL_TYPES.filter((type) => channel[type] !== undefined).length === 1;
const ONE_TARGET = `Expected exactly one of ${CHANNEL_TYPES.join(', ')}`;

export const NewChannel = Terms.refine(hasOneTarget, ONE_TARGET);
export type NewChannel = z.output<typeof NewChannel>;

const Kept = z.string().optional().describe(`If it is left out or "${HIDDEN}", the channel keeps the one it has.`);

/** Its secrets are checked once those that stay have been filled in. */
export const ChannelChange = Terms.extend({
  name: ResourceName.optional(),
  slack: Chat.extend({ url: Kept }).optional(),
  teams: Chat.extend({ url: Kept }).optional(),
  telegram: Telegram.extend({ token: Kept }).optional(),
  ntfy: Ntfy.extend({ url: Kept, token: Kept.nullable() }).optional(),
  webhook: Webhook.extend({ url: Kept, headers: Headers }).optional(),
}).refine(hasOneTarget, ONE_TARGET);
export type ChannelChange = z.output<typeof ChannelChange>;

export const CHANNEL = resourceKind({
  name: 'channel',
  section: 'channels',
  path: '/api/channels',
  schema: NewChannel,
  change: { method: 'PUT', schema: ChannelChange },
  secret: [
    'email.password',
    'slack.url',
    'teams.url',
    'telegram.token',
    'ntfy.url',
    'ntfy.token',
    'webhook.url',
    'webhook.headers.*',
  ],
  neverShowsSecrets: true,
  texts: ['email.ca', 'template'],
});
