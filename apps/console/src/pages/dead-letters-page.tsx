import { Drawer, Group, NativeSelect, Stack, Text } from '@mantine/core';
import { MailCheck } from 'lucide-react';
import { useState } from 'react';
import { useSearchParams } from 'react-router';
import type { DeadLetterView } from '#core/api';
import { hub } from '../api/client';
import { useLive } from '../api/queries';
import { page } from '../paths';
import { ActionButton } from '../ui/action-button';
import { DeleteButton, DialogButton, IN_A_ROW } from '../ui/actions';
import { useCursors } from '../ui/cursors';
import { DataTable, Pager } from '../ui/data-table';
import { EventDetail, Opener } from '../ui/events';
import { bodyOf, brief, count, plural, time } from '../ui/format';
import { Page, Panel, To } from '../ui/page';
import { Empty, Loaded, Problem } from '../ui/states';
import { useOverview } from './overview/live-overview';

const ROWS = 25;

const describeReplay = ({ count }: { count: number }) => `Replaying ${plural(count, 'dead letter')}.`;

export default function DeadLettersPage() {
  const [parameters, setParameters] = useSearchParams();
  const [open, setOpen] = useState<DeadLetterView>();
  const group = parameters.get('group') ?? '';
  const { cursor = 0, back, onTo } = useCursors<number>(group);
  const query = { limit: ROWS + 1, after: cursor, consumerGroup: group || undefined };
  const letters = useLive('GET /api/dead-letters', { query }, { keepsLast: true });
  const holders =
    useOverview().data?.consumers.filter(
      ({ deadLetters, consumerGroup }) => deadLetters > 0 || consumerGroup === group,
    ) ?? [];
  return (
    <Page
      title="Dead letters"
      about="Events that were accepted and could not be used. Each is kept whole, to replay once the cause is mended."
    >
      <Panel>
        {holders.length > 0 && (
          <Group gap="xs">
            <NativeSelect
              aria-label="Consumer group"
              mr="auto"
              data={[
                { value: '', label: 'All consumer groups' },
                ...holders.map(({ consumerGroup, deadLetters }) => ({
                  value: consumerGroup,
                  label: `${consumerGroup} (${count(deadLetters)})`,
                })),
              ]}
              value={group}
              onChange={({ target }) => setParameters(target.value ? { group: target.value } : {})}
            />
            {group && (
              <>
                <DialogButton
                  label="Replay all"
                  title={`Replay all of ${group}?`}
                  act={() =>
                    hub.call('POST /api/dead-letters/replay', { body: { consumerGroup: group } }).then(describeReplay)
                  }
                >
                  <Text size="sm">Only this group gets them again. Those that fail once more come back here.</Text>
                </DialogButton>
                <DeleteButton
                  label="Delete all"
                  what={`the dead letters of ${group}`}
                  remove={() => hub.call('DELETE /api/dead-letters', { query: { consumerGroup: group } })}
                  holder={{ kind: 'dead-letters', name: group }}
                >
                  They cannot be replayed afterwards.
                </DeleteButton>
              </>
            )}
          </Group>
        )}
        <Loaded from={letters}>
          {(all) => (
            <>
              <DataTable
                label="Dead letters"
                rows={all.slice(0, ROWS)}
                keyOf={({ id }) => id}
                empty={
                  <Empty icon={MailCheck} title="No dead letters">
                    Every event so far could be used.
                  </Empty>
                }
                columns={[
                  {
                    title: 'Arrived',
                    cell: (letter) => <Opener onClick={() => setOpen(letter)}>{time(letter.enqueuedTime)}</Opener>,
                  },
                  {
                    title: 'Group',
                    cell: ({ consumerGroup }) => <To to={page`/groups/${consumerGroup}`}>{consumerGroup}</To>,
                  },
                  { title: 'Reason', kind: 'prose', cell: ({ reason }) => brief(reason) },
                  {
                    title: 'Body',
                    cell: (letter) => <span className="mono">{brief(bodyOf(letter)).slice(0, 48)}</span>,
                  },
                  {
                    title: 'Actions',
                    kind: 'actions',
                    cell: ({ id, replaying }) => (
                      <>
                        <ActionButton
                          {...IN_A_ROW}
                          disabled={replaying}
                          act={() => hub.call('POST /api/dead-letters/:id/replay', { id }).then(describeReplay)}
                        >
                          {replaying ? 'Replaying' : 'Replay'}
                        </ActionButton>
                        <DeleteButton
                          look={IN_A_ROW}
                          what="the dead letter"
                          remove={() => hub.call('DELETE /api/dead-letters/:id', { id })}
                        >
                          It cannot be replayed afterwards.
                        </DeleteButton>
                      </>
                    ),
                  },
                ]}
              />
              <Pager back={back} next={onTo(all.length > ROWS ? all[ROWS - 1]?.id : undefined)} />
            </>
          )}
        </Loaded>
      </Panel>
      <Drawer opened={Boolean(open)} onClose={() => setOpen(undefined)} title={<b>Dead letter</b>}>
        {open && (
          <Stack>
            <Problem error={{ message: open.reason }} />
            <EventDetail event={open} />
          </Stack>
        )}
      </Drawer>
    </Page>
  );
}
