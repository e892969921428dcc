import { DAY_MS, getOrAdd } from '#core/base';
import type { RowField } from '#languages/odata';
import type { NewVersion } from '../catalog.js';
import { MAX_NOTED_SERIES, type WrittenHour } from '../summaries/unsummarised.js';
import { cellColumns, OPTIONAL_NAMES, type OptionalColumn } from '../tables/columns.js';
import { listsSeries, type Layout } from '../tables/layout.js';
import type { Arrivals } from '../tables/partitions.js';
import { doubleColumnsIn, type DoubleColumns } from './double-columns.js';
import { compareRanks, rankText } from './rank.js';
import { cellOf, type Cell, type Row } from './row.js';

export interface ColumnValues {
  readonly name: string;
  readonly type: string;
  /** This is an array as Postgres reads it. */
  readonly literal: string;
}

/** These are the rows of a checkpoint, by column, and what else must be stored with them. */
export interface RowBatch extends Arrivals {
  readonly kind: 'rows';
  readonly stored: NewVersion;
  readonly layout: Layout;
  /** A column that is null in every row is left out. */
  readonly columns: readonly ColumnValues[];
  readonly optionalColumns: readonly OptionalColumn[];
  readonly keys: readonly string[];
  readonly lastArrivalMs: number;
  /** It has an event with no key whose copies would arrive at other times. */
  readonly mayHaveCopies: boolean;
  readonly hours: ReadonlyMap<number, WrittenHour>;
  /** These are the series that have rows on each day of `timesMs`. One of several columns is spelt as a JSON array. */
  readonly seriesByDay: ReadonlyMap<number, ReadonlySet<string>>;
  readonly doubles: DoubleColumns;
}

const HOUR_MS = DAY_MS / 24;
const NEEDS_ESCAPE = /["\\]/;
/** An identity of five parts is a place in the log, with its arrival. The others are given by a sender or a task. */
const PLACE_IN_LOG = /^\d+\/\d+\/\d+\/[^/]+\/\d+$/;

/** It is made before the checkpoint begins, since rows that wait for Postgres keep the garbage collector busy. */
export function rowBatchOf(stored: NewVersion, layout: Layout, all: readonly Row[]): RowBatch {
  const rows = highestOfEachKey(all);
  // Only with a feed can two tasks write one key, and then they must lock rows in one order.
  if (layout.isKeyed && stored.definition.feeds?.length) rows.sort((a, b) => (a.key < b.key ? -1 : 1));
  const column = (name: string, type: string, cellIn: (row: Row) => Cell) => {
    const cells = rows.map(cellIn);
    return cells.some((cell) => cell !== null) ? [{ name, type, literal: arrayLiteral(cells, type) }] : [];
  };
  const mayBeCopy = ({ key }: Row) => !layout.isKeyed && !PLACE_IN_LOG.test(key);
  const columns = [
    ...column('_id', 'bigint', ({ id }) => id ?? null),
    ...column('_enqueued_time', 'float8', ({ arrivalMs }) => `${arrivalMs}`),
    ...(layout.isKeyed ? column('_rank', 'bigint', rankText) : []),
    ...(layout.key.length === 0 ? column('_key', 'text', (row) => (mayBeCopy(row) ? 'c' : '0') + row.key) : []),
    ...cellColumns(stored).flatMap(([name, type], place) => column(name, type, ({ cells }) => cells[place] ?? null)),
  ];
  const arrivalsMs = rows.map(({ arrivalMs }) => arrivalMs);
  const seriesByDay = seriesByDayOf(layout, rows);
  return {
    kind: 'rows',
    stored,
    layout,
    columns,
    optionalColumns: OPTIONAL_NAMES.filter((optional) => columns.some(({ name }) => name === optional)),
    keys: rows.map(({ key }) => key),
    timesMs: [...seriesByDay.keys()],
    firstArrivalMs: arrivalsMs.reduce((a, b) => Math.min(a, b)),
    lastArrivalMs: arrivalsMs.reduce((a, b) => Math.max(a, b)),
    mayHaveCopies: rows.some(mayBeCopy),
    hours: hoursOf(layout, rows),
    seriesByDay,
    doubles: doubleColumnsIn(stored, rows),
  };
}

/** pg's own would escape every cell, which costs more than making the row. */
function arrayLiteral(cells: readonly Cell[], type: string): string {
  const hasNulls = cells.includes(null);
  if (type !== 'text' && type !== 'jsonb')
    return `{${(hasNulls ? cells.map((cell) => cell ?? 'NULL') : cells).join()}}`;
  if (!hasNulls && !NEEDS_ESCAPE.test(cells.join())) return `{"${cells.join('","')}"}`;
  return `{${cells.map((cell) => (cell === null ? 'NULL' : `"${cell.replace(/["\\]/g, '\\$&')}"`)).join()}}`;
}

/** One statement cannot change a row twice. */
function highestOfEachKey(rows: readonly Row[]): Row[] {
  const highest = new Map<string, Row>();
  for (const row of rows) {
    const other = highest.get(row.key);
    if (!other || compareRanks(row, other) >= 0) highest.set(row.key, row);
  }
  return [...highest.values()];
}

/** Gives a function that finds the start of the hour in which a row's time lies, if it has one. */
function hourReader(layout: Layout, time: RowField): (row: Row) => number | undefined {
  const place = cellOf(layout, time);
  if (place < 0) return ({ arrivalMs }) => arrivalMs - (arrivalMs % HOUR_MS);
  // Most rows are of the same hour as the one before.
  let prefix = '?';
  let hourMs = 0;
  return ({ cells }) => {
    const text = cells[place];
    if (!text) return undefined;
    if (text.startsWith(prefix)) return hourMs;
    prefix = text.slice(0, 13);
    return (hourMs = Date.parse(prefix.length < 13 ? prefix : `${prefix}:00Z`));
  };
}

function hoursOf(layout: Layout, rows: readonly Row[]): Map<number, WrittenHour> {
  const hours = new Map<number, WrittenHour>();
  if (!layout.measures || !layout.seriesTime) return hours;
  const hourIn = hourReader(layout, layout.seriesTime);
  const first = layout.series[0] ? cellOf(layout, layout.series[0]) : -1;
  const newHour = (): WrittenHour => ({ rows: 0, series: new Set() });
  for (const row of rows) {
    const hourMs = hourIn(row);
    if (hourMs === undefined) continue;
    const hour = getOrAdd(hours, hourMs, newHour);
    hour.rows++;
    const cell = hour.series && row.cells[first];
    if (typeof cell !== 'string' || (hour.series?.add(cell).size ?? 0) > MAX_NOTED_SERIES) hour.series = undefined;
  }
  return hours;
}

function seriesByDayOf(layout: Layout, rows: readonly Row[]): Map<number, Set<string>> {
  if (!layout.partitionTime) return new Map([[0, new Set()]]);
  const hourIn = hourReader(layout, layout.partitionTime);
  const places = listsSeries(layout) ? layout.series.map((field) => cellOf(layout, field)) : [];
  const [only] = places.length === 1 ? places : [];
  const days = new Map<number, Set<string>>();
  const newDay = () => new Set<string>();
  for (const row of rows) {
    const day = getOrAdd(days, Math.floor((hourIn(row) ?? 0) / DAY_MS) * DAY_MS, newDay);
    const series = only === undefined ? JSON.stringify(places.map((place) => row.cells[place])) : row.cells[only];
    // The rows of no device are found without the list.
    if (places.length > 0 && typeof series === 'string') day.add(series);
  }
  return days;
}
