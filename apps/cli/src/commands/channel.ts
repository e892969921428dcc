import { readText } from '#clients/files';
import { CHANNEL, CHANNEL_TYPES, type Answer, type ChannelType } from '#core/api';
import { plural, TidegateError } from '#core/base';
import type { CliCommand, OptionSet, Run } from '../cli-command.js';
import { KindCommand } from '../kind-command.js';
import { pairs } from '../option-values.js';
import { fields, table } from '../output.js';

type Channel = Answer<'GET /api/channels/:name'>;

interface Options extends Partial<Record<ChannelType, string | string[]>> {
  readonly smtp?: string;
  readonly ca?: string;
  readonly header?: Record<string, string>;
  readonly template?: string;
  readonly timeZone?: string;
  readonly hubAlarms?: boolean;
}

/** The flag of each type gives this member of its target. */
const MAIN_MEMBERS: Record<ChannelType, string> = {
  email: 'to',
  slack: 'url',
  teams: 'url',
  telegram: 'chatId',
  ntfy: 'url',
  webhook: 'url',
  mqtt: 'topic',
};

const channelOptions: OptionSet = (command) =>
  command
    .optionsGroup('Where it sends (give one):')
    .option('--email <address...>', 'these people, with --smtp and --from')
    .option('--slack <url>', "an incoming webhook's address")
    .option('--teams <url>', "a workflow's address")
    .option('--telegram <chat>', "a chat's number or @NAME, with --token")
    .option('--ntfy <url>', "a topic's address")
    .option('--webhook <url>', 'a program that takes JSON')
    .option('--mqtt <topic>', "a topic of this hub's broker")
    .optionsGroup('Options:')
    .option('--smtp <url>', 'the mail server, as smtp://HOST:587 or smtps://HOST:465')
    .option('--from <address>', "the e-mails' sender")
    .option('--user-name <name>', 'the login at the mail server')
    .option('--password <password>', 'its password')
    .option('--ca <file>', "the CA of the mail server's certificate, unless that is a public one")
    .option('--insecure', 'send the password even if TLS is missing or cannot be verified')
    .option('--no-insecure', 'do not (the default)')
    .option('--token <token>', "a Telegram bot's token, or an access token for ntfy")
    .option('--server <url>', 'a Telegram Bot API server of your own')
    .option('--header <name=value>', 'for a webhook; may be repeated', pairs(String))
    .option('--template <text>', "a notice's text, with placeholders like {deviceId}; '' is the default one")
    .option('--time-zone <zone>', 'for the times that people read, such as Europe/Berlin (default: UTC)')
    .option('--hub-alarms', "tell it of the hub's own troubles (the default)")
    .option('--no-hub-alarms', 'do not');

/** What the options leave out stays as it was before. */
function termsOf(options: Options, before?: Channel): object {
  const { template = before?.template, timeZone = before?.timeZone, hubAlarms = before?.hubAlarms, ...rest } = options;
  const [type = before?.type, ...others] = CHANNEL_TYPES.filter((each) => each in options);
  if (!type || others.length > 0) {
    const flags = CHANNEL_TYPES.map((each) => `--${each}`).join(', ');
    throw new TidegateError('channel.invalid', 'A channel sends to one target.', `Give one of ${flags}.`);
  }
  const { [type]: main, smtp, ca, header, ...details } = rest;
  const given = { url: smtp, ca: ca && readText(ca), headers: header, [MAIN_MEMBERS[type]]: main };
  const members = Object.entries(given).filter(([, value]) => value !== undefined);
  const target = { ...before?.[type], ...details, ...Object.fromEntries(members) };
  return { [type]: target, template: template || undefined, timeZone, hubAlarms };
}

const recipientOf = ({ email, telegram, mqtt }: Channel) => email?.to.join(', ') ?? telegram?.chatId ?? mqtt?.topic;

export function addChannelCommands(program: CliCommand): void {
  const example = 'on-call --email on-call@example.com --from hub@example.com --smtp smtp://mail.example.com:25';
  const channel = new KindCommand(program, CHANNEL, 'Say where notices of alarms go', `create ${example}`);
  channel
    .create('create <name>', 'Create a channel', example, {
      bodyOf: ({ options }: Run<Options>) => termsOf(options),
      describe: ({ name }) => `Created channel ${name}. Try it with \`tidegate channel test ${name}\`.`,
    })
    .with(channelOptions);

  channel
    .query('update <name>', 'Change a channel. What is not given stays', 'on-call --time-zone Europe/Berlin')
    .with(channelOptions)
    .run(async ({ hub, show, options }: Run<Options>, name: string) => {
      const before = await hub.call('GET /api/channels/:name', { name });
      const request = { name, body: termsOf(options, before), headers: { 'if-match': before.etag } };
      show(await hub.call('PUT /api/channels/:name', request), `Updated channel ${name}.`);
    });

  channel.list('List the channels', 'No channels. Add one with `tidegate channel create`.', {
    channel: 'name',
    type: 'type',
    to: recipientOf,
    waiting: 'waiting',
    'last sent': 'lastSentAt',
    problem: 'problem',
  });

  channel.show('Show a channel, without its secrets', 'on-call', (found) =>
    fields({
      Channel: found.name,
      Type: found.type,
      ...(recipientOf(found) && { To: recipientOf(found) }),
      ...(found.email && { From: found.email.from, Server: found.email.url }),
      ...(found.template && { Template: found.template }),
      'Time zone': found.timeZone,
      "Hub's troubles": found.hubAlarms ? 'told' : 'not told',
      'Last sent': found.lastSentAt,
      Waiting: found.waiting,
      ...(found.undelivered > 0 && {
        Undelivered: `${found.undelivered}. See \`tidegate channel undelivered ${found.name}\`.`,
      }),
      ...(found.problem && { Problem: found.problem }),
    }),
  );

  channel.verb('test <name>', 'Send a test notice now', 'on-call').run(async ({ hub }: Run, name: string) => {
    await hub.call('POST /api/channels/:name/test', { name });
    return `The channel ${name} took the test notice.`;
  });

  channel
    .query('undelivered <name>', 'List the notices that were refused for good, or have expired', 'on-call')
    .run(async ({ hub, show }: Run, name: string) => {
      const all = await hub.call('GET /api/channels/:name/undelivered', { name });
      const list = table(all, 'No notice is undelivered.', {
        alarm: ({ notice }) => notice.id,
        notice: ({ notice }) => notice.notice,
        rule: ({ notice }) => notice.rule,
        device: ({ notice }) => notice.deviceId,
        raised: ({ notice }) => notice.raisedAt,
        reason: 'reason',
      });
      show(all, list);
    });

  channel
    .verb('resend <name>', 'Send the undelivered notices again', 'on-call')
    .run(async ({ hub }: Run, name: string) => {
      const { count } = await hub.call('POST /api/channels/:name/undelivered/resend', { name });
      return `Queued ${plural(count, 'notice')} again.`;
    });

  channel
    .verb('discard <name>', 'Discard the undelivered notices. Their alarms stay', 'on-call')
    .run(async ({ hub }: Run, name: string) => {
      const { count } = await hub.call('DELETE /api/channels/:name/undelivered', { name });
      return `Discarded ${plural(count, 'notice')}.`;
    });

  channel.delete('Delete a channel that nothing uses, with the notices that wait for it', 'on-call');
}
