// These controls narrow the list of devices, and choose its columns.
import { Autocomplete, Button, Group, Menu, NativeSelect, TextInput } from '@mantine/core';
import { Columns3, Tag } from 'lucide-react';
import { DialogButton } from '../../ui/actions';
import type { Fields } from '../../ui/fields';
import { FilterPill } from '../../ui/filter-pill';
import { SearchBox } from '../../ui/search-box';
import { useView } from '../../ui/view';

const HOUR_MS = 3_600_000;
const SEEN: Partial<Record<string, [label: string, bound: 'seenSince' | 'seenBefore', agoMs: number]>> = {
  hour: ['Seen in the last hour', 'seenSince', HOUR_MS],
  day: ['Seen in the last day', 'seenSince', 24 * HOUR_MS],
  'not-hour': ['Not seen for an hour', 'seenBefore', HOUR_MS],
  'not-day': ['Not seen for a day', 'seenBefore', 24 * HOUR_MS],
  'not-week': ['Not seen for a week', 'seenBefore', 7 * 24 * HOUR_MS],
  never: ['Never seen', 'seenBefore', Infinity],
};
const CHOICES = {
  connection: { '': 'Any connection', connected: 'Connected', disconnected: 'Disconnected' },
  status: { '': 'Any status', enabled: 'Enabled', disabled: 'Disabled' },
  seen: {
    '': 'Seen at any time',
    ...Object.fromEntries(Object.entries(SEEN).map(([name, seen]) => [name, seen?.[0]])),
  },
};
const LABELS = { connection: 'Connection', status: 'Status', seen: 'Last seen' };

export function useDeviceView() {
  const [{ sort, column: columns, ...filter }, change] = useView({
    search: '',
    connection: '',
    status: '',
    seen: '',
    tag: [] as string[],
    sort: 'id',
    column: [] as string[],
  });
  return { filter, isFiltered: Object.values(filter).some(({ length }) => length > 0), sort, columns, change };
}

export type DeviceFilter = ReturnType<typeof useDeviceView>['filter'];

/** Gives the API's parameters. A span of time counts back from the moment of asking. */
export function queryOf({ search, connection, status, seen, tag }: DeviceFilter) {
  const [, bound, agoMs = 0] = SEEN[seen] ?? [];
  return {
    search,
    connection: connection || undefined,
    status: status || undefined,
    tag,
    ...(bound && { [bound]: new Date(Math.max(0, Date.now() - agoMs)).toISOString() }),
  };
}

/** `tags` are the names that the listed devices have. */
export function DeviceFilters({ tags }: { tags: readonly string[] }) {
  const { filter, columns, change } = useDeviceView();
  const addTag = async (fields: Fields) => {
    const name = fields.raw('tag').trim();
    const tag = [...new Set([...filter.tag, `${name}=${fields.raw('value')}`])];
    change({ tag, column: [...new Set([...columns, name])] });
  };
  const offered = [...new Set([...columns, ...tags])].sort();
  return (
    <Group gap="xs">
      <SearchBox label="Search devices" />
      {(['connection', 'status', 'seen'] as const).map((name) => (
        <NativeSelect
          key={name}
          aria-label={LABELS[name]}
          data={Object.entries(CHOICES[name]).map(([value, label]) => ({ value, label }))}
          value={filter[name]}
          onChange={({ target }) => change({ [name]: target.value })}
        />
      ))}
      <DialogButton label="Filter by tag" submit="Apply" look={{ leftSection: <Tag size={15} /> }} act={addTag}>
        <Autocomplete
          name="tag"
          label="Tag"
          placeholder="site.hall"
          data={offered}
          pattern="[^=]*[^= ][^=]*"
          openOnFocus={false}
          required
          data-autofocus
        />
        <TextInput name="value" label="Value" description="Leave it empty to find the devices without this tag." />
      </DialogButton>
      {offered.length > 0 && (
        <Menu closeOnItemClick={false}>
          <Menu.Target>
            <Button variant="default" leftSection={<Columns3 size={15} />}>
              Tag columns
            </Button>
          </Menu.Target>
          <Menu.Dropdown mah={320} maw="90vw" style={{ overflowY: 'auto' }}>
            {offered.map((name) => (
              <Menu.CheckboxItem
                key={name}
                checked={columns.includes(name)}
                onChange={(isOn) =>
                  change({ column: isOn ? [...columns, name] : columns.filter((other) => other !== name) })
                }
              >
                {name}
              </Menu.CheckboxItem>
            ))}
          </Menu.Dropdown>
        </Menu>
      )}
      {filter.tag.map((pair) => (
        <FilterPill
          key={pair}
          text={pair.replace(/=(.*)/s, (_, value) => (value ? ` = ${value}` : ' is empty'))}
          onRemove={() => change({ tag: filter.tag.filter((other) => other !== pair) })}
        />
      ))}
    </Group>
  );
}
