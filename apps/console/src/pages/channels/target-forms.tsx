import { Checkbox, Textarea, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { type ChannelTarget, type ChannelType } from '#core/api';
import { CodeField } from '../../ui/code-field';
import type { Fields } from '../../ui/fields';
import { LoginFields, loginOf, SecretField } from '../../ui/login-fields';

/** How the console offers, edits and shows one type of channel. Each field is named for its member. */
interface TargetForm<Type extends ChannelType = ChannelType> {
  readonly label: string;
  /** It shows no secret. */
  summary?(target: ChannelTarget<Type>): string;
  fields(target: ChannelTarget<Type> | undefined): ReactNode;
  read(fields: Fields): object;
}

const address = (description: string, target: { url: string } | undefined) => (
  <SecretField name="url" label="Address" description={description} defaultValue={target?.url} required />
);

const readAddress = (fields: Fields) => ({ url: fields.text('url') });

function headerOf(line: string): [name: string, value: string] {
  const [name = '', value = ''] = line.split(/:(.*)/, 2);
  return [name.trim(), value.trim()];
}

const FORMS: { readonly [Type in ChannelType]: TargetForm<Type> } = {
  email: {
    label: 'E-mail',
    summary: ({ to }) => to.join(', '),
    fields: (target) => (
      <>
        <Textarea
          name="to"
          label="To"
          description="Give one address a line."
          defaultValue={target?.to.join('\n')}
          autosize
          required
        />
        <TextInput name="from" label="From" placeholder="hub@example.com" defaultValue={target?.from} required />
        <TextInput
          name="url"
          label="Mail server"
          description="Use smtp:// for STARTTLS, or smtps:// for TLS from the start."
          placeholder="smtp://mail.example.com:587"
          defaultValue={target?.url}
          required
        />
        <LoginFields login={target} />
        <Checkbox
          name="insecure"
          label="Send the password even without verified TLS"
          defaultChecked={target?.insecure}
        />
      </>
    ),
    read: (fields) => ({
      to: fields.lines('to').flatMap((line) => line.split(/[\s,;]+/).filter(Boolean)),
      from: fields.text('from'),
      url: fields.text('url'),
      ...loginOf(fields),
      insecure: fields.has('insecure') || undefined,
    }),
  },
  slack: {
    label: 'Slack',
    fields: (target) => address('That of an incoming webhook.', target),
    read: readAddress,
  },
  teams: {
    label: 'Teams',
    fields: (target) => address('That of a workflow which posts webhook alerts.', target),
    read: readAddress,
  },
  telegram: {
    label: 'Telegram',
    summary: ({ chatId }) => chatId,
    fields: (target) => (
      <>
        <SecretField
          name="token"
          label="Token"
          description="BotFather gives it."
          defaultValue={target?.token}
          required
        />
        <TextInput
          name="chatId"
          label="Chat"
          description="Its number, or @NAME for a public channel. The bot must be in it."
          defaultValue={target?.chatId}
          required
        />
        <TextInput name="server" label="Server" placeholder="https://api.telegram.org" defaultValue={target?.server} />
      </>
    ),
    read: (fields) => ({ token: fields.text('token'), chatId: fields.text('chatId'), server: fields.text('server') }),
  },
  ntfy: {
    label: 'ntfy',
    fields: (target) => (
      <>
        {address('That of a topic, such as https://ntfy.sh/TOPIC.', target)}
        <SecretField
          name="token"
          label="Token"
          description="For a protected topic."
          defaultValue={target?.token ?? ''}
        />
      </>
    ),
    read: (fields) => ({ ...readAddress(fields), token: fields.text('token') ?? null }),
  },
  webhook: {
    label: 'Webhook',
    fields: (target) => (
      <>
        {address('Notices are posted to it as JSON.', target)}
        <CodeField
          name="headers"
          label="Headers"
          description="Give one a line, such as Authorization: Bearer TOKEN. Their values are not shown again."
          defaultValue={Object.entries(target?.headers ?? {})
            .map((header) => header.join(': '))
            .join('\n')}
        />
      </>
    ),
    read: (fields) => ({ ...readAddress(fields), headers: Object.fromEntries(fields.lines('headers').map(headerOf)) }),
  },
  mqtt: {
    label: 'MQTT topic',
    summary: ({ topic }) => topic,
    fields: (target) => (
      <TextInput name="topic" label="Topic" placeholder="plant/alarms" defaultValue={target?.topic} required />
    ),
    read: (fields) => ({ topic: fields.text('topic') }),
  },
};

export const TARGET_FORMS = FORMS as Record<ChannelType, TargetForm>;
