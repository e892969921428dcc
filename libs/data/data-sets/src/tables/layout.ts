import { itemAt } from '#core/base';
import { NUMBER_TYPES, seriesColumns } from '#core/definitions';
import type { RowField } from '#languages/odata';
import type { NewVersion } from '../catalog.js';
import {
  ARRIVAL_FIELD,
  DEVICE_FIELD,
  OWN_FIELDS,
  propertyFields,
  REAL_COLUMNS,
  type OptionalColumn,
} from './columns.js';
import { relationsOf } from './names.js';

/** An entry of an index has at most 2,704 bytes, and a number can take 410. */
const MAX_KEY_COLUMNS = 6;
/** Each makes five columns of a summary, which must fit a page too. */
const MAX_MEASURES = 50;

/** This is how a data set lies in Postgres. It follows from the definition. */
export interface Layout extends ReturnType<typeof relationsOf> {
  readonly id: number;
  /** These are the properties' fields by their places, and then the hub's. The members below are among them. */
  readonly fields: readonly RowField[];
  readonly isKeyed: boolean;
  /** These make up the unique index. If there are none, `_key` has a hash of the key or of the event's identity. */
  readonly key: readonly RowField[];
  readonly series: readonly RowField[];
  /** Charts go by this. */
  readonly time: RowField;
  /** A series has a row for each value of this. Without it, a key holds only a present state. */
  readonly seriesTime: RowField | undefined;
  readonly partitionTime: RowField | undefined;
  /** These are the values that summaries have. Without it there are no summaries. */
  readonly measures: readonly RowField[] | undefined;
  readonly keepsSummaries: boolean;
  /** The table has these columns whatever its rows hold. */
  readonly neededColumns: readonly OptionalColumn[];
}

export function layoutOf({ id, definition, columns }: Pick<NewVersion, 'id' | 'definition' | 'columns'>): Layout {
  const places = seriesColumns(definition, columns);
  const properties = propertyFields({ columns }).map((field, place) =>
    places.key.includes(place) ? { ...field, isNeverNull: true } : field,
  );
  const at = (place: number) => itemAt(properties, place);
  const isKeyed = places.key.length > 0;
  const fitsIndex = places.key.length <= MAX_KEY_COLUMNS && places.key.every((place) => place < REAL_COLUMNS);
  const key = fitsIndex ? places.key.map(at) : [];
  const real = properties.slice(0, REAL_COLUMNS);

  const time = properties[places.time ?? -1] ?? ARRIVAL_FIELD;
  const keyTime = key.find((field) => field === properties[places.keyTime ?? -1]);
  const seriesTime = isKeyed ? keyTime : real.includes(time) && time.dataType === 'DateTime' ? time : ARRIVAL_FIELD;
  const measures =
    seriesTime?.dataType === 'DateTime'
      ? real.filter((field) => isMeasurable(field) && !key.includes(field)).slice(0, MAX_MEASURES)
      : undefined;
  const keepsSummaries = measures !== undefined && definition.dataSet?.summaryRetentionDays !== undefined;
  const needs = { _device_id: !isKeyed, _more: columns.length > REAL_COLUMNS };
  return {
    ...relationsOf(id),
    id,
    fields: [...properties, ...OWN_FIELDS],
    isKeyed,
    key,
    series: isKeyed ? places.series.map(at) : [DEVICE_FIELD],
    time,
    seriesTime,
    // A unique index must hold the column that divides the table.
    partitionTime: isKeyed ? keyTime : ARRIVAL_FIELD,
    measures,
    keepsSummaries,
    neededColumns: (Object.keys(needs) as (keyof typeof needs)[]).filter((name) => needs[name]),
  };
}

const isMeasurable = ({ dataType, array }: RowField) =>
  !array && (NUMBER_TYPES.includes(dataType) || dataType === 'Boolean');

export interface SummarisedLayout extends Layout {
  readonly seriesTime: RowField;
  readonly measures: readonly RowField[];
}

export const isSummarised = (layout: Layout): layout is SummarisedLayout => layout.measures !== undefined;

/** Tells whether a table lists its series, so that their last rows are found without a pass over all rows. */
export const listsSeries = ({ series, seriesTime }: Layout): boolean => seriesTime !== undefined && series.length > 0;
