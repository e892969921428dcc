import { Stack, Text } from '@mantine/core';
import { Send } from 'lucide-react';
import type { ChannelView, Tagged, Wire } from '#core/api';
import { must } from '#core/base';
import { hub } from '../../api/client';
import { useEdit } from '../../api/edit';
import { useLive } from '../../api/queries';
import { ActionButton } from '../../ui/action-button';
import { CreateButton, DeleteButton, DialogButton, IN_A_ROW } from '../../ui/actions';
import type { Fields } from '../../ui/fields';
import { count, time } from '../../ui/format';
import { Offered } from '../../ui/needs';
import { Status } from '../../ui/page';
import { ResourcePage } from '../../ui/resource-page';
import { Empty } from '../../ui/states';
import { ChannelFields, termsOf } from './channel-fields';
import { TARGET_FORMS } from './target-forms';
import { UndeliveredButtons } from './undelivered';

type Channel = Wire<Tagged<ChannelView>>;

function Changes({ channel }: { channel: Channel }) {
  const { name, usedBy } = channel;
  const edit = useEdit(channel, {
    read: () => hub.call('GET /api/channels/:name', { name }),
    termsOf: ({ type, template, timeZone, hubAlarms, ...targets }): object => ({
      [type]: targets[type],
      template,
      timeZone,
      hubAlarms,
    }),
  });
  const save = async (fields: Fields) =>
    void (await hub.call('PUT /api/channels/:name', { name, ...(await edit.requestFor(termsOf(fields))) }));
  const test = async () => {
    await hub.call('POST /api/channels/:name/test', { name });
    return `${name} took the test notice.`;
  };
  const remove = () => hub.call('DELETE /api/channels/:name', { name });
  return (
    <>
      <ActionButton act={test} {...IN_A_ROW}>
        Test
      </ActionButton>
      <DialogButton label="Edit" title={`Edit ${name}`} submit="Save" look={IN_A_ROW} act={save} onOpen={edit.reopen}>
        <ChannelFields channel={edit.opened} />
      </DialogButton>
      <DeleteButton what={name} remove={remove} usedBy={usedBy} look={IN_A_ROW}>
        The notices that wait for it are dropped. Their alarms stay.
      </DeleteButton>
    </>
  );
}

function Target({ channel }: { channel: Channel }) {
  const form = TARGET_FORMS[channel.type];
  const summary = form.summary?.(must(channel[channel.type], 'a channel has the member of its type'));
  return summary ? `${form.label}: ${summary}` : form.label;
}

function State({ channel: { name, problem, waiting, undelivered, lastSentAt } }: { channel: Channel }) {
  const words = waiting > 0 ? `${count(waiting)} waiting` : lastSentAt ? 'Working' : 'No notice yet';
  return (
    <Stack gap={2} align="flex-start">
      <Status tone={problem ? 'bad' : lastSentAt ? 'good' : 'idle'}>{problem ? 'Failing' : words}</Status>
      {problem && <Text size="xs">{problem}</Text>}
      {undelivered > 0 && (
        <Offered to="Manage">
          <UndeliveredButtons name={name} notices={undelivered} />
        </Offered>
      )}
    </Stack>
  );
}

export default function ChannelsPage() {
  const channels = useLive('GET /api/channels');
  const create = async (fields: Fields) =>
    void (await hub.call('POST /api/channels', { body: { name: fields.text('name'), ...termsOf(fields) } }));
  return (
    <ResourcePage
      title="Channels"
      about="Each tells people or a program of alarms. A flood reaches people as a digest."
      creators={
        <CreateButton label="New channel" act={create}>
          <ChannelFields />
        </CreateButton>
      }
      from={channels}
      empty={
        <Empty icon={Send} title="No channels yet">
          Be told by e-mail, Slack, Teams, Telegram or ntfy. Then name the channel in an alarm rule.
        </Empty>
      }
      columns={[
        { title: 'Channel', cell: ({ name }) => <b>{name}</b> },
        { title: 'Sends to', kind: 'prose', cell: (channel) => <Target channel={channel} /> },
        { title: 'Last sent', cell: ({ lastSentAt }) => (lastSentAt ? time(lastSentAt) : '–') },
        { title: 'State', kind: 'prose', cell: (channel) => <State channel={channel} /> },
      ]}
      changes={(channel) => <Changes channel={channel} />}
    />
  );
}
