import { Group, Text } from '@mantine/core';
import { hub } from '../../api/client';
import { useGet } from '../../api/queries';
import { DialogButton, IN_A_ROW } from '../../ui/actions';
import { DataTable } from '../../ui/data-table';
import { brief, capital, plural, time } from '../../ui/format';
import { Loaded } from '../../ui/states';

const SHOWN = 100;

function Notices({ name }: { name: string }) {
  const undelivered = useGet('GET /api/channels/:name/undelivered', { name });
  return (
    <Loaded from={undelivered}>
      {(all) => (
        <DataTable
          label="Undelivered notices"
          rows={all.slice(0, SHOWN)}
          keyOf={(_, index) => index}
          maxHeight="50vh"
          columns={[
            { title: 'Raised', cell: ({ notice }) => time(notice.raisedAt) },
            { title: 'Notice', cell: ({ notice }) => capital(notice.notice) },
            { title: 'Rule', cell: ({ notice }) => notice.rule },
            { title: 'Device', cell: ({ notice }) => notice.deviceId ?? '–' },
            { title: 'Reason', kind: 'prose', cell: ({ reason }) => brief(reason) },
          ]}
        />
      )}
    </Loaded>
  );
}

/** Offers the two ways to settle the notices that the hub has given up on. */
export function UndeliveredButtons({ name, notices }: { name: string; notices: number }) {
  const resend = async () => {
    const { count } = await hub.call('POST /api/channels/:name/undelivered/resend', { name });
    return `Queued ${plural(count, 'notice')} again.`;
  };
  const discard = async () => {
    const { count } = await hub.call('DELETE /api/channels/:name/undelivered', { name });
    return `Discarded ${plural(count, 'notice')}.`;
  };
  const counted = plural(notices, 'notice');
  const listed = notices > SHOWN && ` These are the first ${SHOWN}.`;
  return (
    <Group gap={6} mt={4}>
      <DialogButton label="Send again" title={`Send ${counted} again?`} act={resend} look={IN_A_ROW} isWide>
        <Text size="sm">Newer notices of the same alarms may have gone out already.{listed}</Text>
        <Notices name={name} />
      </DialogButton>
      <DialogButton label="Discard" title={`Discard ${counted}?`} act={discard} look={IN_A_ROW} isWide isDestructive>
        <Text size="sm">Their alarms stay.{listed}</Text>
        <Notices name={name} />
      </DialogButton>
    </Group>
  );
}
