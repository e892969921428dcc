import { ActionIcon, Checkbox, Group, NativeSelect, TextInput } from '@mantine/core';
import { Braces, Check, CornerDownRight, Plus, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { DataType } from '#core/definitions';
import { DataTable, type TableColumn } from '../../ui/data-table';
import { capital } from '../../ui/format';
import { Empty } from '../../ui/states';
import { endOf, memberOf, newRow, pathOf, type PropertyRow } from './property-rows';

const TYPES: DataType[] = ['String', 'Integer', 'Long', 'Decimal', 'Boolean', 'Date', 'DateTime', 'IoTSchema'];
const FLAGS = ['array', 'mandatory', 'indexed'] as const;

const Indented = ({ depth, children }: { depth: number; children: ReactNode }) => (
  <Group gap={6} wrap="nowrap" pl={Math.max(0, depth - 1) * 21}>
    {depth > 0 && <CornerDownRight size={15} color="var(--idle)" style={{ flex: 'none' }} />}
    {children}
  </Group>
);

export function PropertyTree({ rows }: { rows: readonly PropertyRow[] }) {
  const columns: TableColumn<PropertyRow>[] = [
    { title: 'Name', cell: ({ name, depth }) => <Indented depth={depth}>{name}</Indented> },
    { title: 'Data type', cell: ({ dataType }) => dataType },
    ...FLAGS.map((flag) => ({
      title: capital(flag),
      cell: (row: PropertyRow) => row[flag] && <Check size={16} display="block" role="img" aria-label="Yes" />,
    })),
    { title: 'Default value', cell: ({ defaultText }) => defaultText },
  ];
  return <DataTable label="Properties" rows={rows} keyOf={({ id }) => id} columns={columns} staysGrid />;
}

interface PropertyEditorProps {
  readonly rows: readonly PropertyRow[];
  readonly onChange: (rows: PropertyRow[]) => void;
}

export function PropertyEditor({ rows, onChange }: PropertyEditorProps) {
  const labelOf = (what: string, row: PropertyRow) =>
    `${what} ${row.name ? pathOf(rows, rows.indexOf(row)) : `the ${row.isNameless ? 'nameless' : 'new'} property`}`;
  const set = (row: PropertyRow, change: Partial<PropertyRow>) =>
    onChange(rows.with(rows.indexOf(row), { ...row, ...change }));
  /** Puts others in the place of a row and its members. */
  const replace = (row: PropertyRow, by: (own: PropertyRow[]) => PropertyRow[]) => {
    const start = rows.indexOf(row);
    const end = endOf(rows, rows.indexOf(row));
    onChange(rows.toSpliced(start, end - start, ...by(rows.slice(start, end))));
  };
  const retype = (row: PropertyRow, dataType: DataType) =>
    replace(row, ([, ...members]) =>
      dataType === 'IoTSchema'
        ? [{ ...row, dataType }, ...(row.formerMembers ?? [newRow(row.depth + 1)])]
        : [{ ...row, dataType, ...(row.dataType === 'IoTSchema' && { formerMembers: members }) }],
    );

  const columns: TableColumn<PropertyRow>[] = [
    {
      title: 'Name',
      cell: (row) => (
        <Indented depth={row.depth}>
          <TextInput
            size="xs"
            flex={1}
            miw={140}
            aria-label={labelOf('Name of', row)}
            name={`${memberOf(rows, rows.indexOf(row))}.name`}
            value={row.name}
            required={!row.isNameless}
            placeholder={row.isNameless ? 'No name' : undefined}
            autoFocus={row.name === '' && !row.isNameless}
            onChange={({ target }) => set(row, { name: target.value })}
          />
        </Indented>
      ),
    },
    {
      title: 'Data type',
      cell: (row) => (
        <NativeSelect
          size="xs"
          miw={110}
          aria-label={labelOf('Data type of', row)}
          data={TYPES}
          value={row.dataType}
          onChange={({ target }) => retype(row, target.value as DataType)}
        />
      ),
    },
    ...FLAGS.map((flag) => ({
      title: capital(flag),
      cell: (row: PropertyRow) => (
        <Checkbox
          aria-label={labelOf(`${capital(flag)}:`, row)}
          checked={row[flag] ?? false}
          onChange={({ target }) => set(row, { [flag]: target.checked || undefined })}
        />
      ),
    })),
    {
      title: 'Default value',
      cell: (row) =>
        row.dataType !== 'IoTSchema' && (
          <TextInput
            size="xs"
            miw={110}
            aria-label={labelOf('Default value of', row)}
            value={row.defaultText ?? ''}
            onChange={({ target }) => set(row, { defaultText: target.value || undefined })}
          />
        ),
    },
    {
      title: 'Actions',
      kind: 'actions',
      cell: (row) => (
        <>
          {row.dataType === 'IoTSchema' && (
            <ActionIcon
              variant="default"
              aria-label={labelOf('Add a property to', row)}
              onClick={() => replace(row, (own) => [...own, newRow(row.depth + 1)])}
            >
              <Plus size={15} />
            </ActionIcon>
          )}
          <ActionIcon variant="default" aria-label={labelOf('Remove', row)} onClick={() => replace(row, () => [])}>
            <Trash2 size={15} />
          </ActionIcon>
        </>
      ),
    },
  ];
  const empty = (
    <Empty icon={Braces} title="No properties yet">
      Import a sample event, or add them one by one.
    </Empty>
  );
  return (
    <div className="properties">
      <DataTable label="Properties" rows={rows} keyOf={({ id }) => id} columns={columns} empty={empty} />
    </div>
  );
}
