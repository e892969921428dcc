import type { Column } from './columns.js';
import { allProperties, type DataType, type Definition } from './definition.js';

/** These are the places of the columns that say what a row is about, and when. */
export interface SeriesColumns {
  /** These are all the indexed ones. If one of them is the time of each series, it comes last. */
  readonly key: readonly number[];
  /** This is the key without that time. With no key, a row's series is its device. */
  readonly series: readonly number[];
  /** Without it, a series has only one row. */
  readonly keyTime: number | undefined;
  /** Charts go by this one, or else by the arrival. */
  readonly time: number | undefined;
}

export function seriesColumns(
  { properties, timeProperty }: Pick<Definition, 'properties' | 'timeProperty'>,
  columns: readonly Column[],
): SeriesColumns {
  const indexed = new Set(
    allProperties(properties).flatMap(({ property, path }) => (property.indexed ? JSON.stringify(path) : [])),
  );
  const placesOf = (test: (column: Column) => boolean) =>
    columns.flatMap((column, place) => (test(column) ? place : []));
  const key = placesOf(({ path }) => indexed.has(JSON.stringify(path)));
  // It follows from the key alone, which never changes, since the table is divided by it.
  const ofType = (dataType: DataType) => key.filter((place) => columns[place]?.dataType === dataType);
  const times = ofType(ofType('DateTime').length > 0 ? 'DateTime' : 'Date');
  const keyTime = times.length === 1 ? times[0] : undefined;
  const series = key.filter((place) => place !== keyTime);
  const [named] = placesOf(
    ({ path, dataType, array }) => path.join('.') === timeProperty && dataType.startsWith('Date') && !array,
  );
  return { key: keyTime === undefined ? series : [...series, keyTime], series, keyTime, time: named ?? keyTime };
}
