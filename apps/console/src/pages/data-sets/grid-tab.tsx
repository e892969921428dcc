import { Button, Drawer, Group, Stack, Text } from '@mantine/core';
import { Download, Table2 } from 'lucide-react';
import { useState } from 'react';
import { pathOfRoute, type Query } from '#core/api';
import { useLive } from '../../api/queries';
import { DataTable, Pager, type TableColumn } from '../../ui/data-table';
import { Opener } from '../../ui/events';
import { brief, count, plural, textOf } from '../../ui/format';
import { Panel } from '../../ui/page';
import { Empty, Loaded } from '../../ui/states';
import { TextBlock } from '../../ui/text-block';
import { useView } from '../../ui/view';
import { exactWallTime, useZoneName } from '../../ui/zone';
import { Filters, useFilters } from './filters';
import { isNumberField, odataQuery, type Field, type Row } from './odata';

const ROWS = 50;
/** Counting or sorting a large table takes the database a while, so it is asked less often. */
const LARGE = { rows: 50_000, everyMs: 10_000 };

const shown = (field: Field | undefined, value: unknown): unknown => {
  if (field?.dataType !== 'DateTime') return value;
  if (Array.isArray(value)) return value.map((each) => shown(field, each));
  return typeof value === 'string' ? exactWallTime(value) : value;
};

export function GridTab({ set, time, fields }: { set: string; time: string; fields: readonly Field[] }) {
  const { filter } = useFilters();
  const [{ order: chosen, page: pageText }, change] = useView({ order: '', page: '0' });
  const page = Math.max(0, Math.floor(Number(pageText)) || 0);
  const [open, setOpen] = useState<Row>();
  const zone = useZoneName();
  // The data set's time has an index, which its arrival may lack.
  const newestFirst = `${time} desc`;
  const order = chosen || newestFirst;
  const at = (options: Query) => ({ name: set, query: odataQuery(options) });
  const total = useLive('GET /odata/:name/$count', at({ filter }), {
    everyMs: (rows = 0) => (rows > LARGE.rows ? LARGE.everyMs : 2000),
  }).data;
  const isCostly = (filter || order !== newestFirst || page > 20) && (total ?? 0) > LARGE.rows;
  const rows = useLive('GET /odata/:name', at({ filter, orderby: order, top: ROWS + 1, skip: page * ROWS }), {
    keepsLast: true,
    everyMs: isCostly ? LARGE.everyMs : 1000,
  });

  const fieldNamed = (name: string) => fields.find((field) => field.name === name);
  const columnOf = (field: Field): TableColumn<Row> => {
    const { name, array } = field;
    const direction = order === `${name} asc` ? 'ascending' : order === `${name} desc` ? 'descending' : undefined;
    return {
      title: name,
      kind: isNumberField(field) ? 'number' : undefined,
      order: direction,
      onSort: array ? undefined : (to) => change({ order: `${name} ${to === 'ascending' ? 'asc' : 'desc'}` }),
      cell: (row) => brief(shown(field, row[name])),
    };
  };
  return (
    <Panel>
      <Group gap="xs">
        <Filters fields={fields} />
        <Group gap="xs" ml="auto">
          {Object.entries({ csv: 'CSV', parquet: 'Parquet' }).map(([format, label]) => (
            <Button
              key={format}
              component="a"
              href={pathOfRoute('GET /odata/:name', at({ filter, orderby: chosen, format }))}
              download={`${set}.${format}`}
              variant="default"
              size="xs"
              leftSection={<Download size={14} />}
            >
              {label}
            </Button>
          ))}
        </Group>
        <Text size="xs" c="dimmed">
          Times are in {zone}, and in the files in UTC.
        </Text>
      </Group>
      <Loaded from={rows}>
        {({ value }) => (
          <>
            <DataTable
              label="Rows"
              staysGrid
              rows={value.slice(0, ROWS)}
              maxHeight="max(20rem, 100dvh - 22.5rem)"
              keyOf={(row) => brief(row._Id)}
              empty={
                <Empty
                  icon={Table2}
                  title={page > 0 ? 'No rows on this page' : filter ? 'No row matches' : 'No rows yet'}
                >
                  {!filter && page === 0 && 'Post an event to its definition, and it shows here at once.'}
                </Empty>
              }
              columns={[
                {
                  title: 'Whole row',
                  kind: 'actions',
                  cell: (row) => <Opener onClick={() => setOpen(row)}>Open</Opener>,
                },
                ...[
                  ...fields,
                  ...(value.some((row) => row._Extra)
                    ? [{ name: '_Extra', dataType: 'String', array: true } as const]
                    : []),
                ].map(columnOf),
              ]}
            />
            <Pager
              back={page > 0 && (() => change({ page: `${page - 1}` }))}
              next={value.length > ROWS && (() => change({ page: `${page + 1}` }))}
            >
              {value.length > 0 &&
                `${count(page * ROWS + 1)} to ${count(page * ROWS + Math.min(ROWS, value.length))}${total === undefined ? '' : ` of ${plural(Math.max(total, page * ROWS + value.length), 'row')}`}`}
            </Pager>
          </>
        )}
      </Loaded>
      <Drawer opened={Boolean(open)} onClose={() => setOpen(undefined)} title={<b>Row</b>}>
        <Stack gap="xs">
          {Object.entries(open ?? {})
            .filter(([name, value]) => value !== null || !name.startsWith('_'))
            .map(([name, value]) => (
              <TextBlock key={name} label={name} text={textOf(shown(fieldNamed(name), value) ?? '', 2)} />
            ))}
        </Stack>
      </Drawer>
    </Panel>
  );
}
