import { Textarea, TextInput } from '@mantine/core';
import { Zap } from 'lucide-react';
import { useState } from 'react';
import type { Identity } from '#core/api';
import { hub } from '../../api/client';
import { useLive } from '../../api/queries';
import { CREATING, DeleteButton, DialogButton } from '../../ui/actions';
import { DataTable } from '../../ui/data-table';
import { Opener } from '../../ui/events';
import type { Fields } from '../../ui/fields';
import { bodyOf, brief, plural, time } from '../../ui/format';
import { NumberField } from '../../ui/number-field';
import { Panel } from '../../ui/page';
import { Empty, Loaded } from '../../ui/states';
import { CommandDrawer, CommandState, senderOf } from './command-drawer';
import { useCan } from '../../api/session';

export function CommandsTab({ device }: { device: Identity }) {
  const { deviceId: id, topicProfile, cloudToDeviceMessageCount: pending } = device;
  const commands = useLive('GET /api/devices/:id/commands', { id, query: { limit: 100 } });
  const [openId, open] = useState<string>();
  const send = async (fields: Fields) => {
    await hub.call('POST /api/devices/:id/commands', {
      id,
      body: {
        body: fields.raw('body'),
        messageId: fields.requestId,
        topic: fields.text('topic'),
        key: fields.text('key'),
        ttlSeconds: fields.number('ttlSeconds'),
      },
    });
  };
  const purge = () => hub.call('DELETE /devices/:id/commands', { id });
  const actions = useCan('ServiceConnect') && (
    <>
      {pending > 0 && (
        <DeleteButton label="Purge" what={plural(pending, 'pending command')} remove={purge}>
          The device will not get them.
        </DeleteButton>
      )}
      <DialogButton label="Send a command" submit="Send" look={CREATING} act={send}>
        <Textarea name="body" label="Body" placeholder="SWITCH-ON" autosize data-autofocus />
        {topicProfile && <TextInput name="topic" label="Topic" required />}
        <TextInput name="key" label="Key" description="Replaces a waiting command that has the same key." />
        <NumberField name="ttlSeconds" label="Time to live, in seconds" placeholder="3600" />
      </DialogButton>
    </>
  );
  return (
    <Panel
      title="Command queue"
      about="The latest 100. They wait while the device is offline, and go out in order."
      actions={actions}
    >
      <Loaded from={commands}>
        {(all) => (
          <DataTable
            label="Commands"
            rows={all.toReversed()}
            keyOf={({ messageId }) => messageId}
            empty={
              <Empty icon={Zap} title="No commands yet">
                Send one by hand, or let a rule or a job do it.
              </Empty>
            }
            columns={[
              {
                title: 'Queued',
                cell: ({ createdAt, messageId }) => <Opener onClick={() => open(messageId)}>{time(createdAt)}</Opener>,
              },
              {
                title: 'Body',
                kind: 'wide',
                cell: (command) => <span className="mono">{brief(bodyOf(command))}</span>,
              },
              { title: 'From', cell: senderOf },
              { title: 'State', cell: (command) => <CommandState command={command} /> },
            ]}
          />
        )}
      </Loaded>
      <CommandDrawer
        command={commands.data?.find(({ messageId }) => messageId === openId)}
        onClose={() => open(undefined)}
      />
    </Panel>
  );
}
