import { Drawer, Group, NativeSelect, Stack, Text } from '@mantine/core';
import { MailCheck } from 'lucide-react';
import { useState } from 'react';
import type { DeadLetterView } from '#core/api';
import { hub } from '../api/client';
import { useLive } from '../api/queries';
import { page } from '../paths';
import { ActionButton } from '../ui/action-button';
import { DeleteButton, DialogButton, IN_A_ROW } from '../ui/actions';
import { DataTable, Pager } from '../ui/data-table';
import { EventDetail, Opener } from '../ui/events';
import { bodyOf, brief, count, plural, time } from '../ui/format';
import { Page, Panel, To } from '../ui/page';
import { SearchBox } from '../ui/search-box';
import { Empty, Loaded, Problem } from '../ui/states';
import { useCursors, useView } from '../ui/view';
import { useOverview } from './overview/live-overview';
import { useCan } from '../api/session';

const ROWS = 25;

const describeReplay = ({ count }: { count: number }) => `Replaying ${plural(count, 'dead letter')}.`;

export default function DeadLettersPage() {
  const [{ group, device, search }, change] = useView({ group: '', device: '', search: '' });
  const [open, setOpen] = useState<DeadLetterView>();
  const { cursor, back, onTo } = useCursors();
  const canManage = useCan('Manage');
  const isNarrowed = Boolean(device || search);
  const query = {
    limit: ROWS + 1,
    after: cursor,
    consumerGroup: group || undefined,
    deviceId: device || undefined,
    contains: search || undefined,
  };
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
        <Group gap="xs">
          <SearchBox label="Search reasons and bodies" />
          <SearchBox label="Device id" name="device" />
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
            onChange={({ target }) => change({ group: target.value })}
          />
          {/* These act on the whole group, so they are offered only while all of it is listed. */}
          {canManage && group && !isNarrowed && (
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
        <Loaded from={letters}>
          {(all) => (
            <>
              <DataTable
                label="Dead letters"
                rows={all.slice(0, ROWS)}
                keyOf={({ id }) => id}
                empty={
                  cursor ? (
                    <Empty icon={MailCheck} title="No more on this page">
                      Earlier pages may have some.
                    </Empty>
                  ) : (
                    <Empty icon={MailCheck} title={group || isNarrowed ? 'No dead letter matches' : 'No dead letters'}>
                      {device
                        ? 'A device is found by its whole id.'
                        : !group && !search && 'Events that cannot be used show here.'}
                    </Empty>
                  )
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
                  {
                    title: 'Device',
                    cell: ({ deviceId }) => (deviceId ? <To to={page`/devices/${deviceId}`}>{deviceId}</To> : '–'),
                  },
                  { title: 'Reason', kind: 'prose', cell: ({ reason }) => brief(reason) },
                  {
                    title: 'Body',
                    cell: (letter) => <span className="mono">{brief(bodyOf(letter), 48)}</span>,
                  },
                  {
                    title: 'Actions',
                    kind: 'actions',
                    cell: ({ id, replaying }) =>
                      canManage && (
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
