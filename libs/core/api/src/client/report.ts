// The command line and the console ask OData for reports with these queries.
import { DAY_MS, didYouMean, TidegateError } from '#core/base';
import type { DataSetView } from '../views/data.js';
import type { Query } from './routes.js';

export const REPORT_PERIODS = ['minute', 'quarter-hour', 'hour', 'day', 'week', 'month', 'year'] as const;
export type ReportPeriod = (typeof REPORT_PERIODS)[number];

export const EXPORT_FORMATS = ['csv', 'parquet'] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

export interface ReportChoices {
  readonly per: ReportPeriod;
  readonly timeZone: string;
  readonly format: ExportFormat;
  /** These default to `usualValues`. */
  readonly values?: readonly string[];
  /** These default to the data set's series. */
  readonly by?: readonly string[];
  /** Each is a day in the zone, which is included whole, or a time with its offset. */
  readonly from?: string;
  readonly to?: string;
  /** It is in OData's words. */
  readonly filter?: string;
}

type ReportedSet = Pick<DataSetView, 'name' | 'columns' | 'series' | 'time'>;

/** This is an expression and the name that it gets. */
type Named = readonly [expression: string, name: string];

const NUMBERS = ['Integer', 'Long', 'Decimal'];
const MEASURES = { min: 'Lowest', average: 'Mean', max: 'Highest' };
const DURATIONS = { minute: 'PT1M', 'quarter-hour': 'PT15M', hour: 'PT1H', day: 'P1D', week: 'P7D' };

const valuesOf = ({ columns, series }: ReportedSet, types: readonly string[]) =>
  columns.flatMap(({ name, dataType, array }) =>
    types.includes(dataType) && !array && !series.includes(name) ? name : [],
  );

export const usualValues = (set: ReportedSet): string[] => valuesOf(set, NUMBERS);
/** A Boolean counts as 0 or 1. */
export const reportableValues = (set: ReportedSet): string[] => valuesOf(set, [...NUMBERS, 'Boolean']);

/** Asks for the lowest, mean and highest of each value, for each series and period. */
export function reportQuery(set: ReportedSet, choices: ReportChoices): Query {
  const { timeZone, format, by = set.series, values = usualValues(set).filter((it) => !by.includes(it)) } = choices;
  assertReportable(set, values);
  assertInOrder(choices);
  const { grouped, shown } = periodColumns(set.time, choices);
  const measures = [...new Set(values)].flatMap((value) =>
    Object.entries(MEASURES).map(([method, word]): Named => [`${value} with ${method}`, `${value}_${word}`]),
  );
  const aggregates: Named[] = [...measures, ['$count', 'Readings']];

  const free = (name: string): string => (by.includes(name) ? free(`${name}_`) : name);
  const namesOf = (columns: readonly Named[]) => columns.map(([, name]) => free(name));
  const listOf = (columns: readonly Named[]) => columns.map(([value, name]) => `${value} as ${free(name)}`).join();
  const conditions = conditionsOf(set.time, choices);
  const steps = [
    ...(conditions.length > 0 ? [`filter(${conditions.join(' and ')})`] : []),
    `compute(${listOf(grouped)})`,
    `groupby((${[...by, ...namesOf(grouped)].join()}),aggregate(${listOf(aggregates)}))`,
    `compute(${listOf(shown)})`,
  ];
  const $select = [...by, ...namesOf(shown), ...namesOf(aggregates)].join();
  return { $apply: steps.join('/'), $select, $format: format, timeZone };
}

/** Asks for each series' last row. */
export function lastValuesQuery({ series, time }: ReportedSet, filter?: string): Query {
  if (series.length === 0) return { $filter: filter, $orderby: `${time} desc`, $top: 1 };
  const last = `groupby((${series.join()}),topcount(1,${time}))`;
  return { $apply: filter ? `filter(${filter})/${last}` : last, $orderby: series.join() };
}

function assertReportable(set: ReportedSet, values: readonly string[]): void {
  const known = reportableValues(set);
  const unknown = values.find((value) => !known.includes(value));
  if (unknown === undefined) return;
  throw new TidegateError(
    'report.invalid',
    `"${unknown}" is not among the values that ${set.name} measures.`,
    didYouMean(unknown, known) ?? (known.length > 0 ? `They are ${known.join(', ')}.` : 'It measures none.'),
  );
}

const isDay = (bound: string) => !bound.includes('T');

/** A day and a time are not compared, since that depends on the zone. */
function assertInOrder({ from, to }: ReportChoices): void {
  if (!from || !to || isDay(from) !== isDay(to) || Date.parse(from) <= Date.parse(to)) return;
  throw new TidegateError('report.invalid', `The report would begin at ${from}, after its end at ${to}.`, 'Swap them.');
}

/** Gives what rows are grouped by, under names that no property can have, and what is shown for it. */
function periodColumns(time: string, { per, format }: ReportChoices): Record<'grouped' | 'shown', Named[]> {
  if (per === 'month' || per === 'year') {
    const parts = per === 'month' ? ['Year', 'Month'] : ['Year'];
    return {
      grouped: parts.map((part) => [`${part.toLowerCase()}(${time})`, `_${part}`]),
      shown: parts.map((part) => [`_${part}`, part]),
    };
  }
  const grouped: Named[] = [[`bin(${time},duration'${DURATIONS[per]}')`, '_Start']];
  if (per === 'day' || per === 'week') return { grouped, shown: [['date(_Start)', per === 'day' ? 'Day' : 'Week']] };
  if (format === 'parquet') return { grouped, shown: [['_Start', 'Start']] };
  // A spreadsheet takes a time with an offset for text. The offset still tells apart the hour that autumn repeats.
  const offset: Named = ['totaloffsetminutes(_Start)', 'UtcOffsetMinutes'];
  return { grouped, shown: [['localtime(_Start)', 'Start'], offset] };
}

function conditionsOf(time: string, { from, to, filter }: ReportChoices): string[] {
  const dayAfter = (day: string) => new Date(Date.parse(day) + DAY_MS).toISOString().slice(0, day.length);
  return [
    from && `${time} ge ${from}`,
    to && `${time} lt ${isDay(to) ? dayAfter(to) : to}`,
    filter && `(${filter})`,
  ].flatMap((condition) => condition || []);
}
