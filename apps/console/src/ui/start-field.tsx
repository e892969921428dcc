import { NativeSelect } from '@mantine/core';
import { useState } from 'react';
import type { Fields } from './fields';
import { TimeField } from './time-field';
import { instantOf, useZoneName } from './zone';

const POINTS = [
  { value: 'earliest', label: 'The earliest event' },
  { value: 'latest', label: 'The next event that comes' },
  { value: 'time', label: 'A time' },
];

/** Asks where in a stream to read from. `usual` names what happens if nothing is chosen. */
export function StartField({ label, usual }: { label: string; usual?: string }) {
  const [point, setPoint] = useState(usual ? '' : 'earliest');
  const zone = useZoneName();
  return (
    <>
      <NativeSelect
        name="start"
        label={label}
        data={usual ? [{ value: '', label: usual }, ...POINTS] : POINTS}
        value={point}
        onChange={({ target }) => setPoint(target.value)}
      />
      {point === 'time' && <TimeField name="startTime" step={1} label="Time" description={`In ${zone}.`} required />}
    </>
  );
}

export const startOf = (fields: Fields): string | undefined =>
  fields.text('start') === 'time' ? instantOf(fields.raw('startTime')) : fields.text('start');
