// The services that take a message as a POST. Each is asked for plain text, so nothing in it is markup.
import type { ChannelTarget, ChannelType } from '#core/api';
import { isJsonObject, sentence } from '#core/base';
import { post } from '#streams/outbox';
import { messageOf, WORD_JOINER, type Message } from '../messages/message.js';
import type { Target } from './target.js';

interface Chat<Type extends ChannelType> {
  readonly urlOf: (target: ChannelTarget<Type>) => string;
  readonly headersOf?: (target: ChannelTarget<Type>) => Record<string, string>;
  readonly bodyOf: (message: Message, target: ChannelTarget<Type>) => object;
  /** Finds the service's own words in an answer with an error's status. */
  readonly causeIn?: (answer: string) => unknown;
}

const MOST_CARD_LINES = 60;
const NTFY_PRIORITIES = { critical: 5, major: 4, minor: 3, warning: 3 };

/** Telegram finds mentions in plain text too. */
const withoutMentions = (text: string) => text.replaceAll('@', `@${WORD_JOINER}`);

/** The hub keeps within a service's limits, so an error is about the channel and never a refusal of the notices. */
const chat = <Type extends ChannelType>({ urlOf, headersOf, bodyOf, causeIn }: Chat<Type>): Target<Type> => ({
  unitOf: () => 'message',
  urlOf,

  async send(target, { wording, notices, addresses, requestId }) {
    const body = JSON.stringify(bodyOf(messageOf(wording, notices, withoutMentions), target));
    const request = { url: urlOf(target), headers: headersOf?.(target), contentType: 'application/json', body };
    const { status, text } = await post({ ...request, addresses, requestId });
    if (status < 300) return;
    const cause = causeIn?.(await text);
    throw new Error(sentence(`It answered ${status}${typeof cause === 'string' ? `: ${cause}` : ''}`));
  },
});

const member = (name: string) => (answer: string) => {
  try {
    const parsed: unknown = JSON.parse(answer);
    return isJsonObject(parsed) && parsed[name];
  } catch {
    return undefined;
  }
};

export const slack = chat<'slack'>({
  urlOf: ({ url }) => url,
  bodyOf: ({ text }) => ({
    // Links and mentions are written within < and >, also where other markup is off.
    text: text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'),
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
  }),
  causeIn: (answer) => /^[a-z_]{1,60}$/.exec(answer)?.[0],
});

export const teams = chat<'teams'>({
  urlOf: ({ url }) => url,
  bodyOf({ text }) {
    // A card reads "{{" as the start of a function such as DATE.
    const lines = text.replace(/\{(?=\{)/g, `{${WORD_JOINER}`).split(/[\r\n]+/, MOST_CARD_LINES);
    // Unlike a TextBlock, a TextRun has no Markdown.
    const body = lines.map((line, index) => ({
      type: 'RichTextBlock',
      inlines: [{ type: 'TextRun', text: line, ...(index === 0 && { weight: 'Bolder' }) }],
    }));
    const content = { type: 'AdaptiveCard', version: '1.2', body };
    return { type: 'message', attachments: [{ contentType: 'application/vnd.microsoft.card.adaptive', content }] };
  },
});

export const telegram = chat<'telegram'>({
  urlOf: ({ server = 'https://api.telegram.org', token }) => `${server.replace(/\/$/, '')}/bot${token}/sendMessage`,
  bodyOf: ({ text }, { chatId }) => ({ chat_id: chatId, text, link_preview_options: { is_disabled: true } }),
  causeIn: member('description'),
});

export const ntfy = chat<'ntfy'>({
  // It takes JSON at the server's root, with the topic in the body.
  urlOf: ({ url }) => new URL('.', url).href,
  headersOf: ({ token }): Record<string, string> => (token ? { authorization: `Bearer ${token}` } : {}),
  bodyOf({ title, text, severity = 'warning' }, { url }) {
    const rest = text.replace(/^.*\s*/, '');
    const topic = url.slice(url.lastIndexOf('/') + 1);
    return { topic, ...(rest ? { title, message: rest } : { message: text }), priority: NTFY_PRIORITIES[severity] };
  },
  causeIn: member('error'),
});
