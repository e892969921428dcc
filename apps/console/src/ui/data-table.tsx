import { Button, Checkbox, Group, Table, UnstyledButton, VisuallyHidden } from '@mantine/core';
import { ArrowDown, ArrowUp } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Note } from './page';

export interface TableColumn<Row> {
  readonly title: string;
  readonly cell: (row: Row) => ReactNode;
  /** `wide` takes the room that is left, and `prose` wraps. */
  readonly kind?: 'number' | 'wide' | 'prose' | 'actions';
  readonly order?: Order;
  /** With this, its heading is a button that sorts by it. */
  readonly onSort?: (order: Order) => void;
}

type Order = 'ascending' | 'descending';

export interface Selection {
  /** It may hold rows of other pages too. */
  readonly keys: ReadonlySet<string>;
  readonly onChange: (keys: ReadonlySet<string>) => void;
}

const NONE: ReadonlySet<string> = new Set();

/** A new filter starts with nothing selected, so that no action touches a row which the filter hides. */
export function useSelection(filter: object): Selection {
  const under = JSON.stringify(filter);
  const [chosen, choose] = useState({ under, keys: NONE });
  if (chosen.under !== under) choose({ under, keys: NONE });
  return { keys: chosen.keys, onChange: (keys) => choose({ under, keys }) };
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
  readonly selection?: Selection;
}

const alignment = ({ kind }: Pick<TableColumn<unknown>, 'kind'>) =>
  kind === 'number' || kind === 'actions' ? 'right' : undefined;

function Heading({ title, kind, order, onSort }: Omit<TableColumn<unknown>, 'cell'>) {
  if (kind === 'actions') return <VisuallyHidden>{title}</VisuallyHidden>;
  if (!onSort) return title;
  const Arrow = order === 'ascending' ? ArrowUp : ArrowDown;
  return (
    <UnstyledButton
      fz="inherit"
      fw="inherit"
      onClick={() => onSort(order === 'ascending' ? 'descending' : 'ascending')}
    >
      {title} {order && <Arrow size={12} />}
    </UnstyledButton>
  );
}

function Selector({ label, of, keys, onChange }: Selection & { label: string; of: readonly string[] }) {
  const chosen = of.filter((key) => keys.has(key)).length;
  const isAll = chosen === of.length;
  return (
    <Checkbox
      size="xs"
      aria-label={label}
      checked={isAll}
      indeterminate={chosen > 0 && !isAll}
      onChange={() => onChange(new Set(isAll ? [...keys].filter((key) => !of.includes(key)) : [...keys, ...of]))}
    />
  );
}

export function DataTable<Row>({ label, rows, keyOf, columns, empty, maxHeight, staysGrid, selection }: Props<Row>) {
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
            {selection && (
              <Table.Th w={1}>
                <Selector
                  label="Select this page"
                  of={rows.map((row, index) => `${keyOf(row, index)}`)}
                  {...selection}
                />
              </Table.Th>
            )}
            {columns.map((column, place) => (
              <Table.Th key={place} ta={alignment(column)} aria-sort={column.order}>
                <Heading {...column} />
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map((row, index) => (
            <Table.Tr key={keyOf(row, index)}>
              {selection && (
                <Table.Td>
                  <Selector label={`Select ${keyOf(row, index)}`} of={[`${keyOf(row, index)}`]} {...selection} />
                </Table.Td>
              )}
              {columns.map((column, place) => (
                <Table.Td key={place} className={column.kind} data-title={column.title}>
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

interface PagerProps {
  readonly back: (() => void) | false;
  readonly next: (() => void) | false;
  readonly children?: ReactNode;
}

/** A new page is read from its top, by keyboard too. */
function showTop(pager: Element): void {
  const panel = pager.closest('.panel');
  const table = panel?.querySelector<HTMLElement>('.scroller');
  table?.scrollTo({ top: 0 });
  table?.focus({ preventScroll: true });
  if (panel && panel.getBoundingClientRect().top < 0) panel.scrollIntoView();
}

export function Pager({ back, next, children }: PagerProps) {
  if (!back && !next && !children) return null;
  return (
    <Group justify="space-between">
      <Note>{children}</Note>
      {(back || next) && (
        <Button.Group>
          {Object.entries({ Previous: back, Next: next }).map(([label, go]) => (
            <Button
              key={label}
              variant="default"
              size="xs"
              disabled={!go}
              onClick={({ currentTarget }) => go && (go(), showTop(currentTarget))}
            >
              {label}
            </Button>
          ))}
        </Button.Group>
      )}
    </Group>
  );
}
