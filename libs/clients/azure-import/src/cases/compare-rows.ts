import { groupBy, must } from '#core/base';
import {
  DataError,
  DateTime,
  isArray,
  isRecord,
  toDateTime,
  toDouble,
  type SqlRecord,
  type Value,
} from '#languages/stream-sql';

const TOLERANCE = 1e-9;

export interface Difference {
  readonly missing: SqlRecord[];
  readonly unexpected: SqlRecord[];
}

interface Entry {
  readonly row: SqlRecord;
  readonly isExpected: boolean;
  /** It spells all that must be exactly equal, with a gap for each of the `numbers`. */
  readonly shape: string;
  readonly numbers: readonly number[];
}

/** Compares as multisets, with datetimes as instants and numbers to 1e-9. Each list keeps the order of its rows. */
export function compareRows(
  expected: readonly SqlRecord[],
  actual: readonly SqlRecord[],
  ignoredFields: readonly string[] = [],
): Difference {
  const ignored = new Set(ignoredFields.map((name) => name.toLowerCase()));
  const entriesOf = (rows: readonly SqlRecord[], isExpected: boolean) =>
    rows.map((row): Entry => {
      const numbers: number[] = [];
      const kept = new Map([...row].filter(([name]) => !ignored.has(name.toLowerCase())));
      return { row, isExpected, shape: shapeOf(kept, numbers), numbers };
    });
  const wanted = entriesOf(expected, true);
  const got = entriesOf(actual, false);
  const shapes = [...groupBy([...wanted, ...got], ({ shape }) => shape).values()];
  const paired = new Set(shapes.flatMap(clustersOf).flatMap(pairedIn));
  const unpaired = (entries: Entry[]) => entries.filter((entry) => !paired.has(entry)).map(({ row }) => row);
  return { missing: unpaired(wanted), unexpected: unpaired(got) };
}

function shapeOf(value: Value, numbers: number[]): string {
  if (value === null || typeof value === 'boolean' || typeof value === 'bigint') return `${value}`;
  if (typeof value === 'string') return JSON.stringify(instantOf(value) ?? value);
  if (value instanceof DateTime) return JSON.stringify(value.toString());
  if (isArray(value)) return `[${value.map((element) => shapeOf(element, numbers)).join()}]`;
  if (isRecord(value)) {
    const members = [...value].sort(([one], [other]) => (one < other ? -1 : 1));
    return `{${members.map(([name, member]) => `${JSON.stringify(name)}:${shapeOf(member, numbers)}`).join()}}`;
  }
  const number = toDouble(value);
  // A float this large is whole, and may equal a bigint.
  if (Math.abs(number) > Number.MAX_SAFE_INTEGER) return `${BigInt(number)}`;
  numbers.push(number);
  return '#';
}

function instantOf(text: string): string | undefined {
  if (!/^\d{4}-\d\d-\d\d/.test(text)) return undefined;
  try {
    return toDateTime(text, {}).toString();
  } catch (error) {
    if (error instanceof DataError) return undefined;
    throw error;
  }
}

const columnsOf = ([entry]: readonly Entry[]) => [...(entry?.numbers.keys() ?? [])];
const numberAt = ({ numbers }: Entry, column: number) =>
  must(numbers[column], 'rows of one shape have the same columns');
const gap = (one: Entry, other: Entry, column: number) => numberAt(one, column) - numberAt(other, column);

const areClose = (one: Entry, other: Entry) =>
  one.numbers.every((_, column) => Math.abs(gap(one, other, column)) <= TOLERANCE);

/** Splits rows of one shape only where a column has a gap. Rounding would split close numbers at each boundary. */
function clustersOf(entries: Entry[]): Entry[][] {
  const split = (cluster: Entry[], column: number) => {
    const parts: Entry[][] = [];
    for (const entry of cluster.toSorted((one, other) => gap(one, other, column))) {
      const part = parts.at(-1) ?? [];
      const last = part.at(-1);
      if (last && gap(entry, last, column) <= TOLERANCE) part.push(entry);
      else parts.push([entry]);
    }
    return parts;
  };
  return columnsOf(entries).reduce(
    (clusters, column) => clusters.flatMap((cluster) => split(cluster, column)),
    [entries],
  );
}

/** Close numbers can form a chain whose ends are far apart, so rows are paired in order along the widest column. */
function pairedIn(cluster: Entry[]): Entry[] {
  const widthOf = (column: number) => {
    const values = cluster.map((entry) => numberAt(entry, column));
    return values.reduce((a, b) => Math.max(a, b)) - values.reduce((a, b) => Math.min(a, b));
  };
  const columns = columnsOf(cluster).sort((one, other) => widthOf(other) - widthOf(one));
  const order = (one: Entry, other: Entry) => columns.reduce((sign, column) => sign || gap(one, other, column), 0);
  const side = (isExpected: boolean) => cluster.filter((entry) => entry.isExpected === isExpected).sort(order);
  const wanted = side(true);
  const got = side(false);
  const paired: Entry[] = [];
  for (let one, other; (one = wanted.at(-1)) && (other = got.at(-1));) {
    if (areClose(one, other)) paired.push(...wanted.splice(-1), ...got.splice(-1));
    else (order(one, other) > 0 ? wanted : got).pop();
  }
  return paired;
}
