import { Autocomplete, NativeSelect, SimpleGrid } from '@mantine/core';
import { useGet } from '../../api/queries';
import { useCan } from '../../api/session';
import { CodeField } from '../../ui/code-field';
import { DurationField } from '../../ui/duration-field';
import { NumberField } from '../../ui/number-field';
import { numbersOf } from '../devices/readings';
import { COMPARISONS, whenOf, type Comparison } from './conditions';
import type { Draft, DraftProps } from './draft';
import { useTags } from './twins';

const KINDS = [
  { value: 'limit', label: 'A reading passes a limit' },
  { value: 'silence', label: 'A device falls silent' },
  { value: 'condition', label: 'A condition of my own holds' },
];
const BOUNDS = [
  { value: 'number', label: 'One limit for all devices' },
  { value: 'tag', label: 'A tag of each device' },
];

const isWhole = ({ field, limit, tag }: Comparison) => field && (tag ?? Number.isFinite(limit));

export function TriggerFields({ draft, change }: DraftProps) {
  const { kind, comparison } = draft;
  // A condition of one's own begins as the comparison so far.
  const chooseKind = (next: Draft['kind']) =>
    change({ kind: next, ...(kind === 'limit' && isWhole(comparison) && { when: whenOf(comparison) }) });
  return (
    <>
      <NativeSelect
        label="Raise an alarm when"
        data={KINDS}
        value={kind}
        onChange={({ target }) => chooseKind(target.value as Draft['kind'])}
      />
      {kind === 'limit' && <LimitFields draft={draft} change={change} />}
      {kind === 'condition' && <ConditionFields draft={draft} change={change} />}
      {kind === 'silence' ? (
        <DurationField
          name="silentSeconds"
          label="Silent for"
          description="This also finds a device that has never sent."
          required
          defaultValue={draft.silentSeconds}
          onChange={(silentSeconds) => change({ silentSeconds })}
        />
      ) : (
        <DelayFields draft={draft} change={change} />
      )}
    </>
  );
}

function LimitFields({ draft: { comparison, stream }, change }: DraftProps) {
  const enabled = useCan('ServiceConnect', 'DataRead', 'ReadAll');
  const query = { last: 50, limit: 200 };
  const { data: events = [] } = useGet('GET /api/streams/:name/events', { name: stream, query }, { enabled });
  const fields = new Set(events.flatMap((event) => [...numbersOf(event).keys()]));
  const tags = useTags().flatMap(([name, value]) => (typeof value === 'number' ? name : []));
  const set = (part: Partial<Comparison>) => change({ comparison: { ...comparison, ...part } });
  return (
    <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
      <Autocomplete
        name="field"
        label="Field"
        placeholder="Such as Temp"
        required
        data={[...fields].sort()}
        limit={20}
        value={comparison.field}
        onChange={(field) => set({ field })}
      />
      <NativeSelect
        label="Is"
        data={Object.entries(COMPARISONS).map(([value, label]) => ({ value, label }))}
        value={comparison.operator}
        onChange={({ target }) => set({ operator: target.value as Comparison['operator'] })}
      />
      <NativeSelect
        label="Kind of limit"
        data={BOUNDS}
        value={comparison.tag === undefined ? 'number' : 'tag'}
        onChange={({ target }) => set({ tag: target.value === 'tag' ? '' : undefined })}
      />
      {comparison.tag === undefined ? (
        <NumberField
          name="limit"
          label="Limit"
          required
          defaultValue={comparison.limit}
          onChange={(limit) => set({ limit })}
        />
      ) : (
        <Autocomplete
          name="limit"
          label="Tag with the limit"
          required
          data={[...new Set(tags)]}
          value={comparison.tag}
          onChange={(tag) => set({ tag })}
        />
      )}
    </SimpleGrid>
  );
}

const ConditionFields = ({ draft, change }: DraftProps) => (
  <>
    <CodeField
      name="when"
      label="Condition"
      description="A name is a field of the event, and $twin is the device's twin."
      placeholder="Temp > $twin.tags.limit AND Door = 'shut'"
      required
      value={draft.when}
      onChange={({ target }) => change({ when: target.value })}
    />
    <CodeField
      name="clearWhen"
      label="Clear when"
      description="Without this, the alarm clears when the condition is false."
      value={draft.clearWhen}
      onChange={({ target }) => change({ clearWhen: target.value })}
    />
  </>
);

const DelayFields = ({ draft, change }: DraftProps) => (
  <>
    <DurationField
      name="forSeconds"
      label="For at least"
      description="Anything shorter, such as an open door, raises no alarm."
      placeholder="0"
      defaultValue={draft.forSeconds}
      onChange={(forSeconds) => change({ forSeconds })}
    />
    <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm" style={{ alignItems: 'end' }}>
      <NumberField
        name="deadband"
        label="Deadband"
        description="To clear, it must be this far back within the limit."
        placeholder="None"
        defaultValue={draft.deadband}
        onChange={(deadband) => change({ deadband: deadband === 0 ? undefined : deadband })}
      />
      <DurationField
        name="clearSeconds"
        label="Clear after"
        description="To clear, all must have been well for this long."
        placeholder="0"
        defaultValue={draft.clearSeconds}
        onChange={(clearSeconds) => change({ clearSeconds })}
      />
    </SimpleGrid>
  </>
);
