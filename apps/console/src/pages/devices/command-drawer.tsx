import { Drawer, Stack, Title } from '@mantine/core';
import type { CommandView, Wire } from '#core/api';
import { useGet } from '../../api/queries';
import { consumerPage } from '../../paths';
import { EventTable } from '../../ui/events';
import { bodyOf, capital, textOf, time } from '../../ui/format';
import { Facts, Note, Status, To, type Tone } from '../../ui/page';
import { Empty, Loaded, Warning } from '../../ui/states';
import { TextBlock } from '../../ui/text-block';

type Command = Wire<CommandView>;

const TONES: Partial<Record<Command['state'], Tone>> = {
  completed: 'good',
  queued: 'warning',
  sent: 'warning',
  rejected: 'bad',
  undeliverable: 'bad',
  expired: 'bad',
};
const EVENTS_SEARCHED = 500;
const EVENTS_SHOWN = 10;

export const CommandState = ({ command: { state } }: { command: Command }) => (
  <Status tone={TONES[state] ?? 'idle'}>{capital(state)}</Status>
);

function Sender({ group }: { group: string }) {
  const { data } = useGet('GET /api/consumer-groups/:name', { name: group });
  return data ? <To to={consumerPage(data.kind, data.consumer)}>{data.consumer}</To> : group;
}

function Cause({ cause: { stream, partition, offset } }: { cause: NonNullable<Command['cause']> }) {
  const first = Math.max(0, offset - EVENTS_SEARCHED);
  const query = { partition, offset: first, limit: offset - first + 1 };
  const events = useGet('GET /api/streams/:name/events', { name: stream, query });
  return (
    <Loaded from={events}>
      {(all) => {
        const cause = all.find((event) => event.offset === offset);
        const own = all.filter((event) => cause && event.offset <= offset && event.deviceId === cause.deviceId);
        return (
          <EventTable
            events={own.slice(-EVENTS_SHOWN).reverse()}
            empty={<Empty title="The stream no longer keeps that event" />}
          />
        );
      }}
    </Loaded>
  );
}

export function CommandDrawer({ command, onClose }: { command: Command | undefined; onClose: () => void }) {
  return (
    <Drawer opened={Boolean(command)} onClose={onClose} title={<b>Command</b>}>
      {command && (
        <Stack>
          <Facts
            of={{
              State: <CommandState command={command} />,
              'Sent by': command.consumerGroup ? (
                <Sender group={command.consumerGroup} />
              ) : command.cause ? (
                'A rule that is deleted'
              ) : (
                'The API'
              ),
              Queued: time(command.createdAt),
              Deliveries: command.deliveries,
            }}
          />
          {command.reason && <Warning>{command.reason}</Warning>}
          <TextBlock label="Body" text={textOf(bodyOf(command), 2)} />
          {command.cause && command.cause.offset >= 0 && (
            <Stack gap={4}>
              <Title order={3} size="h6">
                Its cause
              </Title>
              <Note>The event that set it off, and those before it from the same sender.</Note>
              <Cause cause={command.cause} />
            </Stack>
          )}
        </Stack>
      )}
    </Drawer>
  );
}
