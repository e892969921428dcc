import { Checkbox, Group, NativeSelect, Text } from '@mantine/core';
import { FileSpreadsheet } from 'lucide-react';
import {
  pathOfRoute,
  reportableValues,
  reportQuery,
  usualValues,
  type DataSetView,
  type ExportFormat,
  type ReportPeriod,
} from '#core/api';
import { hub } from '../../api/client';
import { DialogButton } from '../../ui/actions';
import type { Fields } from '../../ui/fields';
import { TimeField } from '../../ui/time-field';
import { useZoneName, ZONE_NAMES } from '../../ui/zone';
import { useFilters } from './filters';
import { describeCondition } from './odata';

const PERIODS: Record<ReportPeriod, string> = {
  minute: 'Minute',
  'quarter-hour': 'Quarter of an hour',
  hour: 'Hour',
  day: 'Day',
  week: 'Week, from Monday',
  month: 'Month',
  year: 'Year',
};
const FORMATS: Record<ExportFormat, string> = { csv: 'CSV, for a spreadsheet', parquet: 'Parquet, for pandas' };

const optionsOf = (labels: Record<string, string>) =>
  Object.entries(labels).map(([value, label]) => ({ value, label }));

export function ReportButton({ set }: { set: DataSetView }) {
  const zone = useZoneName();
  const { filter, filters } = useFilters();
  const values = reportableValues(set);

  async function download(form: Fields) {
    const per = form.raw('per') as ReportPeriod;
    const format = form.raw('format') as ExportFormat;
    const query = reportQuery(set, {
      per,
      format,
      from: form.text('from'),
      to: form.text('to'),
      filter,
      timeZone: form.raw('zone'),
      values: form.all('values'),
    });
    // A browser tells little of a download that is refused, so the hub first checks the query without computing it.
    await hub.call('GET /odata/:name', { name: set.name, query: { ...query, $format: 'json', $top: 0 } });
    const link = document.createElement('a');
    link.href = pathOfRoute('GET /odata/:name', { name: set.name, query });
    link.download = '';
    link.click();
  }

  return (
    <DialogButton label="Report" submit="Download" look={{ leftSection: <FileSpreadsheet size={16} /> }} act={download}>
      <Text size="sm">
        {values.length > 0 ? 'The lowest, mean and highest' : 'The number of rows'}
        {set.series.length > 0 && ` for each ${set.series.join(' and ')}`}, by {set.time}
        {filters.length > 0 && `, where ${filters.map(describeCondition).join(' and ')}`}.
      </Text>
      <NativeSelect name="per" label="Per" data={optionsOf(PERIODS)} defaultValue="hour" data-autofocus />
      {values.length > 0 && (
        <Checkbox.Group label="Values" defaultValue={usualValues(set)}>
          <Group gap="sm" mt={4}>
            {values.map((value) => (
              <Checkbox key={value} name="values" value={value} label={value} />
            ))}
          </Group>
        </Checkbox.Group>
      )}
      <Group grow align="flex-start">
        <TimeField name="from" type="date" label="First day" description="Empty for the earliest" />
        <TimeField name="to" type="date" label="Last day" description="Empty for the latest" />
      </Group>
      <NativeSelect name="zone" label="Time zone" data={ZONE_NAMES} defaultValue={zone} />
      <NativeSelect name="format" label="File" data={optionsOf(FORMATS)} />
    </DialogButton>
  );
}
