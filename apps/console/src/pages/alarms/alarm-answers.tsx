// People answer an alarm with these.
import { Group, NativeSelect, Text, Textarea } from '@mantine/core';
import { useState } from 'react';
import { HUB_RULE, type Query } from '#core/api';
import { hub } from '../../api/client';
import { ActionButton } from '../../ui/action-button';
import { DialogButton } from '../../ui/actions';
import type { Selection } from '../../ui/data-table';
import type { Fields } from '../../ui/fields';
import { duration, plural } from '../../ui/format';
import { Note } from '../../ui/page';
import type { Alarm } from './alarm-parts';

const SHELF_HOURS = [0.5, 1, 4, 8, 24, 72, 168];

const NoteField = () => (
  <Textarea name="note" label="Note" description="It is kept in the history." autosize minRows={2} data-autofocus />
);

export function AlarmAnswers({ alarm: { id, rule, state, acknowledgedAt, shelvedUntil } }: { alarm: Alarm }) {
  const acknowledge = async (fields: Fields) => {
    await hub.call('POST /api/alarms/:id/acknowledge', { id, body: { note: fields.text('note') } });
    return 'Acknowledged.';
  };
  const shelve = async (seconds: number, note?: string) => {
    await hub.call('POST /api/alarms/:id/shelve', { id, body: { seconds, note } });
    return seconds > 0 ? `Shelved for ${duration(seconds)}.` : 'It is no longer shelved.';
  };
  const end = async (fields: Fields) => {
    await hub.call('POST /api/alarms/:id/end', { id, body: { note: fields.text('note') } });
    return 'The alarm has ended.';
  };
  return (
    <>
      {!acknowledgedAt && (
        <DialogButton label="Acknowledge" look={{ variant: 'filled' }} act={acknowledge}>
          <NoteField />
        </DialogButton>
      )}
      {shelvedUntil && <ActionButton act={() => shelve(0)}>End the shelving</ActionButton>}
      {state === 'active' && !shelvedUntil && (
        <DialogButton label="Shelve" act={(fields) => shelve(Number(fields.raw('seconds')), fields.text('note'))}>
          <NativeSelect
            name="seconds"
            label="For"
            defaultValue={3600}
            data={SHELF_HOURS.map((hours) => ({ value: `${hours * 3600}`, label: duration(hours * 3600) }))}
          />
          <NoteField />
          <Note>
            Meanwhile this rule's alarms for this device are not counted, and nobody is told of them. If one is active
            at the end, its channels are told.
          </Note>
        </DialogButton>
      )}
      {state === 'active' && rule !== HUB_RULE && (
        <DialogButton label="End" title="End this alarm?" submit="End" act={end}>
          <NoteField />
          <Note>
            This is for an alarm that no event will clear, such as that of a sensor that was removed. Nobody is told. If
            its cause lasts, a new alarm is raised.
          </Note>
        </DialogButton>
      )}
    </>
  );
}

interface BulkProps extends Selection {
  readonly filter: Query;
  /** This is the newest alarm that the filter finds, if the list shows that. */
  readonly newestId: number | undefined;
}

/** Its dialog stays, with the note in it, whatever happens to the list behind. */
export function BulkAnswers({ keys, onChange, filter, newestId }: BulkProps) {
  // An alarm that is raised while the note is typed has not been seen, and so is left alone.
  const [seenId, setSeenId] = useState(0);
  const isAll = keys.size === 0;
  const acknowledge = async (fields: Fields) => {
    const which = isAll ? { filter: { ...filter, before: seenId + 1 } } : { ids: [...keys].map(Number) };
    const { count } = await hub.call('POST /api/alarms/acknowledge', { body: { ...which, note: fields.text('note') } });
    onChange(new Set());
    return `Acknowledged ${plural(count, 'alarm')}.`;
  };
  return (
    <Group gap="xs" role="group" aria-label="Selection">
      <Text size="sm" role="status" mr="auto">
        {!isAll && `${keys.size} selected`}
      </Text>
      <DialogButton
        label={isAll ? 'Acknowledge all' : 'Acknowledge selected'}
        title={`Acknowledge ${isAll ? 'all that match' : plural(keys.size, 'alarm')}?`}
        submit="Acknowledge"
        look={{ size: 'xs', disabled: isAll && newestId === undefined }}
        onOpen={() => setSeenId(newestId ?? 0)}
        act={acknowledge}
      >
        {isAll && <Note>It takes the alarms on all pages of this list, but none that is raised from now on.</Note>}
        <NoteField />
      </DialogButton>
    </Group>
  );
}
