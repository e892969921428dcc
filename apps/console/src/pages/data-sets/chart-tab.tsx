import { Group, NativeSelect } from '@mantine/core';
import { ChartLine } from 'lucide-react';
import { useLive } from '../../api/queries';
import { brief, count } from '../../ui/format';
import { TimeChart } from '../../ui/heavy';
import { Note, Panel } from '../../ui/page';
import { Empty, Loaded } from '../../ui/states';
import { useView } from '../../ui/view';
import { Filters, useFilters } from './filters';
import { isNumberField, odataQuery, type Field, type Row } from './odata';

const ROWS = 2000;
const LINES = 6;

export function ChartTab({ set, fields, time }: { set: string; fields: readonly Field[]; time: string }) {
  const numbers = fields.filter(isNumberField);
  const labels = fields.filter(({ dataType, array }) => dataType === 'String' && !array).map(({ name }) => name);
  const [{ draw, lines: by }, change] = useView({ draw: '', lines: '' });
  const usual = numbers.find(({ name }) => !/(index|id)$/i.test(name)) ?? numbers[0];
  const value = (numbers.find(({ name }) => name === draw) ?? usual)?.name;
  const label = labels.includes(by) ? by : '';
  const { filter } = useFilters();
  const options = {
    select: [time, value, label].filter(Boolean).join(),
    filter: [`${time} ne null`, filter].filter(Boolean).join(' and '),
    orderby: `${time} desc`,
    top: ROWS,
  };
  const rows = useLive(
    'GET /odata/:name',
    { name: set, query: odataQuery(options) },
    { enabled: value !== undefined, everyMs: 3000 },
  );
  if (!value)
    return (
      <Panel>
        <Empty icon={ChartLine} title="This data set has no numbers to draw" />
      </Panel>
    );

  const isByDate = fields.some(({ name, dataType }) => name === time && dataType === 'Date');
  const lineOf = (row: Row) => (label ? brief(row[label], 40) || '(none)' : value);
  return (
    <Panel>
      <Group gap="xs" align="flex-end">
        <NativeSelect
          size="xs"
          label="Draw"
          data={numbers.map(({ name }) => name)}
          value={value}
          onChange={({ target }) => change({ draw: target.value })}
        />
        <NativeSelect
          size="xs"
          label="A line for each"
          data={[{ value: '', label: 'Nothing' }, ...labels]}
          value={label}
          onChange={({ target }) => change({ lines: target.value })}
        />
        <Filters fields={fields} />
      </Group>
      <Loaded from={rows}>
        {({ value: all }) => {
          if (all.length === 0) return <Empty icon={ChartLine} title="No rows to draw" />;
          const lines = [...new Set(all.map(lineOf))].sort();
          const names = lines.slice(0, LINES);
          const points = all.map((row) => ({
            atMs: Date.parse(row[time] as string),
            values: names.map((name) =>
              name === lineOf(row) && row[value] !== null ? Number(brief(row[value])) : null,
            ),
          }));
          return (
            <>
              <TimeChart label={`Chart of ${value}`} names={names} points={points} isByDate={isByDate} />
              <Note>
                By {time}.{all.length === ROWS && ` A sample: the latest ${count(ROWS)} rows.`}
                {lines.length > LINES && ` ${LINES} of ${count(lines.length)} lines. Filter to see others.`}
              </Note>
            </>
          );
        }}
      </Loaded>
    </Panel>
  );
}
