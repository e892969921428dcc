import { Button, Group, Table, VisuallyHidden } from '@mantine/core';
import type { ReactNode } from 'react';
import { Note } from './page';
import { Loaded, type Source } from './states';

export interface TableColumn<Row> {
  readonly title: string;
  readonly cell: (row: Row) => ReactNode;
  /** `wide` takes the room that is left, and `prose` wraps. */
  readonly kind?: 'number' | 'wide' | 'prose' | 'actions';
  readonly heading?: ReactNode;
  readonly order?: 'ascending' | 'descending';
}

interface Props<Row> {
  readonly label: string;
  readonly rows: readonly Row[];
  readonly keyOf: (row: Row, index: number) => string | number;
  readonly columns: readonly TableColumn<Row>[];
  readonly empty?: ReactNode;
  readonly maxHeight?: number | string;
  /** On a phone it scrolls sideways, where others turn each row into a card. */
  readonly staysGrid?: boolean;
}

const alignment = ({ kind }: Pick<TableColumn<unknown>, 'kind'>) =>
  kind === 'number' || kind === 'actions' ? 'right' : undefined;

export function DataTable<Row>({ label, rows, keyOf, columns, empty, maxHeight, staysGrid }: Props<Row>) {
  if (rows.length === 0 && empty) return empty;
  return (
    <div
      className={staysGrid ? 'scroller' : 'scroller cards'}
      role="group"
      aria-label={label}
      tabIndex={0}
      style={{ maxHeight }}
    >
      <Table aria-label={label} highlightOnHover stickyHeader borderColor="var(--line)">
        <Table.Thead>
          <Table.Tr>
            {columns.map((column) => (
              <Table.Th key={column.title} ta={alignment(column)} aria-sort={column.order}>
                {column.kind === 'actions' ? (
                  <VisuallyHidden>{column.title}</VisuallyHidden>
                ) : (
                  (column.heading ?? column.title)
                )}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map((row, index) => (
            <Table.Tr key={keyOf(row, index)}>
              {columns.map((column) => (
                <Table.Td key={column.title} className={column.kind} data-title={column.title}>
                  {column.kind === 'actions' ? (
                    <Group gap={6} justify="flex-end" wrap="nowrap">
                      {column.cell(row)}
                    </Group>
                  ) : (
                    column.cell(row)
                  )}
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </div>
  );
}

/** Shows a list of resources, once the hub has answered. */
export function ResourceTable<Row extends { readonly name: string }>({
  from,
  ...table
}: Omit<Props<Row>, 'rows' | 'keyOf'> & { from: Source<readonly Row[]> }) {
  return <Loaded from={from}>{(rows) => <DataTable rows={rows} keyOf={({ name }) => name} {...table} />}</Loaded>;
}

interface PagerProps {
  readonly back: (() => void) | false;
  readonly next: (() => void) | false;
  readonly children?: ReactNode;
}

export function Pager({ back, next, children }: PagerProps) {
  if (!back && !next && !children) return null;
  return (
    <Group justify="space-between">
      <Note>{children}</Note>
      {(back || next) && (
        <Button.Group>
          {Object.entries({ Previous: back, Next: next }).map(([label, go]) => (
            <Button key={label} variant="default" size="xs" disabled={!go} onClick={go || undefined}>
              {label}
            </Button>
          ))}
        </Button.Group>
      )}
    </Group>
  );
}
