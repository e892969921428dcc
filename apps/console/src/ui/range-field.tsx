import { Group, NativeSelect } from '@mantine/core';
import { DAY_MS } from '#core/base';
import { TimeField } from './time-field';
import { instantOf, useZoneName } from './zone';

const SPANS = {
  hour: { label: 'The last hour', ms: DAY_MS / 24 },
  day: { label: 'The last day', ms: DAY_MS },
  week: { label: 'The last week', ms: 7 * DAY_MS },
  month: { label: 'The last 30 days', ms: 30 * DAY_MS },
};
const BETWEEN = 'between';

/** `from` and `to` are as they were typed, and count only if the span is `between`. */
export type Range = Record<'span' | 'from' | 'to', string>;

export const NO_RANGE: Range = { span: '', from: '', to: '' };

/** A span ends at `nowMs`. Between two times, an empty start is the earliest event. */
export function rangeOf({ span, from, to }: Range, nowMs = Date.now()): { from?: string; to?: string } {
  if (span === BETWEEN) return { from: from ? instantOf(from) : 'earliest', to: to ? instantOf(to) : undefined };
  const known = Object.entries(SPANS).find(([name]) => name === span);
  return known ? { from: new Date(nowMs - known[1].ms).toISOString() } : {};
}

interface Props {
  readonly label: string;
  /** Names what happens if no range is chosen, where that is a choice. */
  readonly usual?: string;
  readonly value: Range;
  readonly onChange: (range: Range) => void;
}

/** Asks for a stretch of the past. */
export function RangeField({ label, usual, value, onChange }: Props) {
  const zone = useZoneName();
  const timeField = (name: 'from' | 'to', label: string) => (
    <TimeField
      label={label}
      title={`In ${zone}`}
      value={value[name]}
      onChange={({ target }) => onChange({ ...value, [name]: target.value })}
    />
  );
  return (
    <Group gap="xs" align="flex-end">
      <NativeSelect
        label={label}
        data={[
          ...(usual ? [{ value: '', label: usual }] : []),
          ...Object.entries(SPANS).map(([value, { label }]) => ({ value, label })),
          { value: BETWEEN, label: 'Between two times' },
        ]}
        value={value.span}
        onChange={({ target }) => onChange({ ...value, span: target.value })}
      />
      {value.span === BETWEEN && (
        <>
          {timeField('from', 'From')}
          {timeField('to', 'To')}
        </>
      )}
    </Group>
  );
}
