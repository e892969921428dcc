import { Checkbox, Group, NativeSelect } from '@mantine/core';
import type { Severity } from '#core/api';
import { useGet } from '../../api/queries';
import { page } from '../../paths';
import { DurationField } from '../../ui/duration-field';
import { Note, To } from '../../ui/page';
import { SEVERITIES } from '../alarms/alarm-parts';
import type { Draft } from './draft';

const USUAL_ESCALATION = { afterSeconds: 900, notify: [] };

interface ChoiceProps {
  readonly label: string;
  readonly description?: string;
  readonly channels: readonly string[];
  readonly value: string[];
  readonly onChange: (names: string[]) => void;
}

/** It keeps a chosen channel that the list lacks, as while that loads. */
const ChannelChoice = ({ channels, ...group }: ChoiceProps) => (
  <Checkbox.Group {...group}>
    <Group gap="sm" mt={6}>
      {[...new Set([...channels, ...group.value])].map((name) => (
        <Checkbox key={name} value={name} label={name} />
      ))}
    </Group>
  </Checkbox.Group>
);

export type Routing = Pick<Draft, 'severity' | 'notify' | 'escalate'>;

interface NoticeProps {
  readonly draft: Routing;
  readonly change: (part: Partial<Routing>) => void;
}

export function NoticeFields({ draft: { severity, notify, escalate }, change }: NoticeProps) {
  const channels = useGet('GET /api/channels').data?.map(({ name }) => name);
  return (
    <>
      <NativeSelect
        name="severity"
        label="Severity"
        data={SEVERITIES}
        value={severity}
        onChange={({ target }) => change({ severity: target.value as Severity })}
      />
      {channels?.length === 0 ? (
        <Note>
          Its alarms show in the console. To be told by e-mail or chat too, add a <To to={page`/channels`}>channel</To>.
        </Note>
      ) : (
        <>
          <ChannelChoice
            label="Tell"
            description="These channels are told when an alarm is raised, and when it clears."
            channels={channels ?? []}
            value={notify}
            onChange={(notify) => change({ notify })}
          />
          <Checkbox
            mt={6}
            label="Escalate if nobody acknowledges it"
            checked={escalate !== undefined}
            onChange={({ target }) => change({ escalate: target.checked ? USUAL_ESCALATION : undefined })}
          />
        </>
      )}
      {escalate && (
        <>
          <DurationField
            name="escalate.afterSeconds"
            label="Escalate after"
            required
            defaultValue={escalate.afterSeconds}
            onChange={(afterSeconds) => change({ escalate: { ...escalate, afterSeconds } })}
          />
          <ChannelChoice
            label="Then tell"
            channels={channels ?? []}
            value={escalate.notify}
            onChange={(notify) => change({ escalate: { ...escalate, notify } })}
          />
        </>
      )}
    </>
  );
}
