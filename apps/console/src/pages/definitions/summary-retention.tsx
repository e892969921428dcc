import { NativeSelect } from '@mantine/core';
import { useState } from 'react';
import type { Fields } from '../../ui/fields';
import { days } from '../../ui/format';
import { NumberField } from '../../ui/number-field';

type Days = number | null | undefined;

const DAYS = 'dataSet.summaryRetentionDays';
const CHOICES = { rows: 'As long as the rows', ever: 'For ever', days: 'For a number of days' };

export const summaryRetentionWords = (value: Days): string => (value === undefined ? CHOICES.rows : days(value));

export const summaryRetentionIn = (fields: Fields): Days =>
  fields.raw('summaries') === 'ever' ? null : fields.number(DAYS);

export function SummaryRetentionFields({ initial }: { initial: Days }) {
  const [choice, choose] = useState(initial === undefined ? 'rows' : initial === null ? 'ever' : 'days');
  return (
    <>
      <NativeSelect
        name="summaries"
        label="Keep hourly summaries"
        data={Object.entries(CHOICES).map(([value, label]) => ({ value, label }))}
        value={choice}
        onChange={({ target }) => choose(target.value)}
      />
      {choice === 'days' && (
        <NumberField name={DAYS} label="Retention time of summaries, in days" defaultValue={initial} required />
      )}
    </>
  );
}
