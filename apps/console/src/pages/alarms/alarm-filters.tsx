import { Button, Group, NativeSelect } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { ListFilter } from 'lucide-react';
import type { Query } from '#core/api';
import { NO_RANGE, RangeField, rangeOf } from '../../ui/range-field';
import { SearchBox } from '../../ui/search-box';
import { useView } from '../../ui/view';
import { SEVERITIES } from './alarm-parts';

const SHOWN = [
  { value: 'active', label: 'Active', query: { state: 'active', shelved: false } },
  { value: 'unacknowledged', label: 'Not acknowledged', query: { acknowledged: false, shelved: false } },
  { value: 'shelved', label: 'Shelved', query: { shelved: true } },
  { value: 'cleared', label: 'Cleared', query: { state: 'cleared' } },
  { value: 'all', label: 'All', query: {} },
];
const MINUTE_MS = 60_000;

/** On a device's page the list is about that device, and begins with all of its alarms. */
export function useAlarmFilter(deviceId: string | undefined) {
  const [view, change] = useView({
    show: deviceId ? 'all' : 'active',
    severity: '',
    rule: '',
    device: '',
    ...NO_RANGE,
  });
  const { show, severity, rule, device, span } = view;
  // The start of a span moves by the minute, so that the list is not a new question at each drawing.
  const { from, to } = rangeOf(view, Date.now() - (Date.now() % MINUTE_MS));
  const query: Query = {
    ...SHOWN.find(({ value }) => value === show)?.query,
    severity: severity || undefined,
    rule: rule || undefined,
    deviceId: deviceId ?? (device || undefined),
    since: from === 'earliest' ? undefined : from,
    until: to,
  };
  return { view, change, query, isNarrowed: Boolean(severity || rule || device || span) };
}

export function AlarmFilters({ deviceId }: { deviceId: string | undefined }) {
  const { view, change, isNarrowed } = useAlarmFilter(deviceId);
  const [isOpen, { toggle }] = useDisclosure(isNarrowed);
  return (
    <Group gap="xs" align="flex-end" role="group" aria-label="Filters">
      <NativeSelect
        label="Show"
        data={SHOWN.map(({ value, label }) => ({ value, label }))}
        value={view.show}
        onChange={({ target }) => change({ show: target.value })}
      />
      {/* On a phone the other filters would push the alarms off the screen. */}
      <Button
        variant="default"
        hiddenFrom="sm"
        leftSection={<ListFilter size={15} />}
        aria-expanded={isOpen}
        onClick={toggle}
      >
        More filters
      </Button>
      <Group gap="xs" align="flex-end" visibleFrom={isOpen ? undefined : 'sm'}>
        <NativeSelect
          label="Severity"
          data={[{ value: '', label: 'Any' }, ...SEVERITIES]}
          value={view.severity}
          onChange={({ target }) => change({ severity: target.value })}
        />
        <RangeField
          label="Active in"
          usual="Any time"
          value={view}
          onChange={({ span, from, to }) => change({ span, from, to })}
        />
        <SearchBox label="Rule" name="rule" />
        {!deviceId && <SearchBox label="Device id" name="device" />}
      </Group>
    </Group>
  );
}
