import { Drawer, Stack, Text, Title } from '@mantine/core';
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
  unconfirmed: 'warning',
  rejected: 'bad',
  undeliverable: 'bad',
  expired: 'bad',
};
const EVENTS_READ = 500;
const EVENTS_WITHOUT_WINDOW = 10;

export const CommandState = ({ command: { state } }: { command: Command }) => (
  <Status tone={TONES[state] ?? 'idle'}>{capital(state)}</Status>
);

function Sender({ group }: { group: string }) {
  const { data } = useGet('GET /api/consumer-groups/:name', { name: group });
  return data ? <To to={consumerPage(data.kind, data.consumer)}>{data.consumer}</To> : group;
}

export const senderOf = ({ consumerGroup, isSenderDeleted }: Command): string =>
  consumerGroup ?? (isSenderDeleted ? 'A deleted processor or job' : 'The API');

function Cause({ cause }: { cause: NonNullable<Command['cause']> }) {
  const { stream: name, partition, offset, arrivalMs, explanation, windowSeconds } = cause;
  const before = offset + 1;
  const last = useGet('GET /api/streams/:name/events', { name, query: { partition, offset, before } });
  const deviceId = last.data?.[0]?.deviceId;
  // A window is open at its start.
  const fromMs = windowSeconds && Math.floor(arrivalMs - windowSeconds * 1000) + 1;
  const start = fromMs ? { from: new Date(fromMs).toISOString() } : { offset: Math.max(0, before - EVENTS_READ) };
  const query = { partition, ...start, before, deviceId, limit: EVENTS_READ };
  const events = useGet('GET /api/streams/:name/events', { name, query }, { enabled: last.isSuccess });
  return (
    <>
      {explanation && <Text size="sm">{explanation}</Text>}
      <Note>
        {fromMs
          ? `The sender's events in the window from ${time(fromMs)} to ${time(arrivalMs)}.`
          : 'The event that set it off, and a few before it from the same sender. Others may have counted too.'}
        {fromMs && events.data?.length === EVENTS_READ && ` These are the first ${EVENTS_READ}.`}
      </Note>
      <Loaded from={last.isSuccess ? events : last}>
        {(all) => (
          <EventTable
            events={(fromMs ? all : all.slice(-EVENTS_WITHOUT_WINDOW)).toReversed()}
            empty={<Empty title="The stream no longer keeps that event" />}
          />
        )}
      </Loaded>
    </>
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
              'Sent by': command.consumerGroup ? <Sender group={command.consumerGroup} /> : senderOf(command),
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
              <Cause cause={command.cause} />
            </Stack>
          )}
        </Stack>
      )}
    </Drawer>
  );
}
