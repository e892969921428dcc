import { Autocomplete, NativeSelect, SimpleGrid, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { useStreamNames } from '../../api/hub';
import { CodeField } from '../../ui/code-field';
import { DeviceField } from '../../ui/device-field';
import { brief, plural } from '../../ui/format';
import { Note } from '../../ui/page';
import { SelectField } from '../../ui/select-field';
import { devicesOf, type Coverage } from './conditions';
import type { DraftProps } from './draft';
import { useDeviceCount, useTags } from './twins';

const KINDS = [
  { value: 'all', label: 'All devices' },
  { value: 'tag', label: 'Devices with a tag' },
  { value: 'ids', label: 'Devices that I name' },
  { value: 'condition', label: 'Devices whose twin matches a condition' },
];

const STREAMS_OF_DEVICES = ['telemetry', 'hub-events'];

/** It is there once all its parts are filled in. */
const conditionOf = (coverage: Coverage) =>
  Object.values(coverage).every((text) => text.trim()) ? devicesOf(coverage) : undefined;

export function CoverageFields({
  draft: { coverage, stream, deviceField },
  change,
  isSaved,
}: DraftProps & { isSaved: boolean }) {
  const streams = useStreamNames();
  const tags = useTags();
  // Half of a condition of one's own would be refused.
  const asked = coverage.kind === 'condition' ? undefined : conditionOf(coverage);
  const [settled] = useDebouncedValue(asked, 400);
  const covered = useDeviceCount(settled);
  const blanks: Record<string, Coverage> = {
    tag: { kind: 'tag', tag: '', value: '' },
    ids: { kind: 'ids', ids: '' },
    condition: { kind: 'condition', condition: conditionOf(coverage) ?? '' },
  };
  return (
    <>
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
        {isSaved ? (
          <TextInput label="Stream" title="Another stream needs a new rule." variant="filled" readOnly value={stream} />
        ) : (
          <SelectField
            name="stream"
            label="Stream"
            data={streams}
            value={stream}
            onChange={(stream) => change({ stream, deviceField: '' })}
          />
        )}
        <NativeSelect
          label="It covers"
          data={KINDS}
          value={coverage.kind}
          onChange={({ target }) => change({ coverage: blanks[target.value] ?? { kind: 'all' } })}
        />
        {coverage.kind === 'tag' && (
          <>
            <Autocomplete
              name="tag"
              label="Tag"
              required
              data={[...new Set(tags.map(([name]) => name))]}
              value={coverage.tag}
              onChange={(tag) => change({ coverage: { ...coverage, tag } })}
            />
            <Autocomplete
              name="value"
              label="Its value"
              required
              data={[...new Set(tags.flatMap(([name, value]) => (name === coverage.tag ? brief(value) : [])))]}
              limit={20}
              value={coverage.value}
              onChange={(value) => change({ coverage: { ...coverage, value } })}
            />
          </>
        )}
      </SimpleGrid>
      {coverage.kind === 'ids' && (
        <DeviceField
          name="ids"
          label="Device ids"
          required
          takesSeveral
          defaultValue={coverage.ids}
          onChange={(ids) => change({ coverage: { ...coverage, ids } })}
        />
      )}
      {coverage.kind === 'condition' && (
        <CodeField
          name="devices"
          label="Twin condition"
          placeholder="tags.kind = 'freezer' AND tags.hall = 'A'"
          required
          value={coverage.condition}
          onChange={({ target }) => change({ coverage: { ...coverage, condition: target.value } })}
        />
      )}
      {covered !== undefined && settled === asked && <Note>This matches {plural(covered, 'device')} now.</Note>}
      {!STREAMS_OF_DEVICES.includes(stream) && (
        <TextInput
          name="deviceField"
          label="Field that names the device"
          description="It is needed only if the stream's events have no sender."
          value={deviceField}
          onChange={({ target }) => change({ deviceField: target.value })}
        />
      )}
    </>
  );
}
