// These write what trends and panels ask of OData. No column of a user begins with "_", so the aliases do.
import { DAY_MS, groupBy } from '#core/base';
import { textOf } from '../../api/json';
import { textLiteral, type Field, type Row } from '../data-sets/odata';
import { HOUR_MS, type Period } from './range';
import { inWholeSteps } from './steps';
import { needsSeriesOfDevices, type Target } from './target';

export type Question = Readonly<Record<string, string | number | undefined>>;

/** A line's state is looked for this long before a period, or before the line's last row. */
const EARLIER_MS = 30 * DAY_MS;
/** So many readings in a row tell whether a device repeats its state, and at what pace. */
const SAMPLE_ROWS = 6;
/** A query has 8,192 bytes by default, which a list of series shares with the rest of it. */
const MAX_LIST_LENGTH = 3000;
export const MAX_LISTED_LINES = 30;

const literal = ({ dataType }: Field, value: unknown) =>
  dataType === 'String' && typeof value === 'string' ? textLiteral(value) : textOf(value ?? null);

function timeLiteral({ time }: Target, atMs: number): string {
  const iso = new Date(atMs).toISOString();
  return time.dataType === 'Date' ? iso.slice(0, 10) : iso.replace('.000', '');
}

const before = (target: Target, atMs: number) => `${target.time.name} lt ${timeLiteral(target, atMs)}`;
const since = (target: Target, atMs: number) => `${target.time.name} ge ${timeLiteral(target, atMs)}`;
const within = (target: Target, { fromMs, toMs }: Period) => [since(target, fromMs), before(target, toMs)];

/** Holds for the rows of these lines, each of which is given by one of its rows. */
function ofLines({ by }: Pick<Target, 'by'>, lines: readonly Row[]): string[] {
  const [first, second] = by;
  if (!first) return [];
  if (!second && lines.every((row) => row[first.name] !== null))
    return [`${first.name} in (${lines.map((row) => literal(first, row[first.name])).join()})`];
  const isOf = (row: Row) => by.map((field) => `${field.name} eq ${literal(field, row[field.name])}`).join(' and ');
  return [`(${lines.map(isOf).join(' or ')})`];
}

function ofDevices({ devices, deviceColumn, series, seriesOfDevices }: Target): string | undefined {
  if (!devices) return undefined;
  if (devices.length === 0 || seriesOfDevices?.length === 0) return 'false';
  const listed = seriesOfDevices && ofLines({ by: series }, seriesOfDevices).join();
  if (listed !== undefined && listed.length <= MAX_LIST_LENGTH) return listed;
  return `${deviceColumn} in (${devices.map(textLiteral).join()})`;
}

const conditionOf = (target: Target, ...more: string[]) =>
  [ofDevices(target), target.source.filter && `(${target.source.filter})`, ...more].filter(Boolean).join(' and ');

const applied = (condition: string, ...steps: string[]) =>
  [...(condition ? [`filter(${condition})`] : []), ...steps].join('/');

const namesOf = (fields: readonly Field[]) => fields.map(({ name }) => name);

const binned = ({ time }: Target, stepMs: number) => `compute(bin(${time.name},duration'PT${stepMs / 1000}S') as _At)`;

export const daysQuestion = (target: Target): Question => ({
  $apply: applied(conditionOf(target), binned(target, DAY_MS), 'groupby((_At),aggregate($count as _Count))'),
});

export const endsQuestion = (target: Target, period: Period): Question => ({
  $apply: applied(
    conditionOf(target, ...within(target, period)),
    `aggregate(${target.time.name} with min as _From,${target.time.name} with max as _To)`,
  ),
});

/** It asks for whole hours, which the summaries answer. */
export function linesQuestion(target: Target, period: Period, most: number): Question {
  const by = namesOf(target.by).join();
  const bounds = within(target, inWholeSteps(period, target.time.dataType === 'Date' ? DAY_MS : HOUR_MS));
  const grouped = `groupby((${by}),aggregate($count as _Count))`;
  return { $apply: applied(conditionOf(target, ...bounds), grouped), $orderby: by, $top: most };
}

/** Summaries have the last value of one series only, so that of several is asked for only if `needsLast`. */
export function binsQuestion(
  target: Target,
  period: Period,
  stepMs: number,
  lines: readonly Row[],
  needsLast = false,
): Question {
  const { name, dataType } = target.value;
  const isBySeries = namesOf(target.series).every((each) => namesOf(target.by).includes(each));
  const methods = {
    ...(dataType !== 'Boolean' && { min: '_Low', max: '_High' }),
    ...(!['String', 'Date', 'DateTime'].includes(dataType) && { average: '_Mean' }),
    ...((needsLast || isBySeries || stepMs < HOUR_MS) && { last: '_Last' }),
    count: '_Count',
  };
  const aggregates = Object.entries(methods).map(([method, alias]) => `${name} with ${method} as ${alias}`);
  return {
    $apply: applied(
      conditionOf(target, ...within(target, inWholeSteps(period, stepMs)), ...ofLines(target, lines)),
      binned(target, stepMs),
      `groupby((${['_At', ...namesOf(target.by)].join()}),aggregate(${aggregates.join()}))`,
    ),
    $orderby: '_At',
  };
}

const lastOfEach = ({ time }: Target, fields: readonly Field[]) =>
  fields.length > 0 ? `groupby((${namesOf(fields).join()}),topcount(1,${time.name}))` : `topcount(1,${time.name})`;

const shown = ({ by, time, value }: Target) => [...new Set(namesOf([...by, time, value]))].join();

/** A filter on the sender comes after the last rows, since before them it would have all rows read. */
function lastRowsOfSeries(target: Target): string {
  const lastRows = lastOfEach(target, target.series);
  if (!needsSeriesOfDevices(target)) return applied(conditionOf(target), lastRows);
  const ofSenders = ofDevices({ ...target, seriesOfDevices: undefined });
  return applied(conditionOf({ ...target, devices: undefined }), lastRows, `filter(${ofSenders})`);
}

/** Asks for its devices' series with the times of their last rows, whatever its filter says. The newest come first. */
export const seriesQuestion = (target: Target, most: number, beforeMs?: number): Question => ({
  $apply: lastRowsOfSeries({ ...target, source: { field: target.source.field } }),
  $filter: beforeMs === undefined ? undefined : before(target, beforeMs),
  $select: namesOf([...target.series, target.time]).join(),
  $orderby: `${target.time.name} desc`,
  $top: most,
});

function latest(target: Target, most: number, ...conditions: string[]): Question {
  const { time, by } = target;
  const condition = conditionOf(target, ...conditions);
  const $select = shown(target);
  if (by.length === 0) return { $filter: condition || undefined, $orderby: `${time.name} desc`, $top: most, $select };
  return { $apply: applied(condition, lastOfEach(target, by)), $orderby: namesOf(by).join(), $top: most, $select };
}

const latestOfLines = (target: Target, most: number, ...conditions: string[]) =>
  latest(target, target.by.length > 0 ? most : 1, ...conditions);

/** Asks for each line's last row. For a data set with a history, it needs `isToldByLastRows`. */
export function lastRowsQuestion(target: Target, most: number): Question {
  const { by, series, hasHistory } = target;
  if (!hasHistory) return latestOfLines(target, most);
  const steps = [lastRowsOfSeries(target), ...(by.length < series.length ? [lastOfEach(target, by)] : [])];
  return { $apply: steps.join('/'), $orderby: namesOf(by).join() || undefined, $top: most, $select: shown(target) };
}

const dayBefore = (atMs: number) => inWholeSteps({ fromMs: atMs - DAY_MS, toMs: atMs }, DAY_MS).fromMs;

const timeMsOf = ({ time }: Target, row: Row) => Date.parse(textOf(row[time.name]));

/** Each holds for some of these lines, from the day before their own last rows. */
function nearLastRows(target: Target, by: readonly Field[], lastRows: readonly Row[], nowMs: number): string[] {
  const byDay = groupBy(lastRows, (row) => dayBefore(timeMsOf(target, row) || nowMs));
  return [...byDay].map(([dayMs, own]) => [since(target, dayMs), ...ofLines({ by }, own)].join(' and '));
}

/** This is for lines that the last rows cannot tell. It reads since yesterday, and the last days of the silent series. */
export function recentRowsQuestion(target: Target, most: number, silent: readonly Row[], nowMs: number): Question {
  const recent = [since(target, dayBefore(nowMs)), ...nearLastRows(target, target.series, silent, nowMs)];
  return latestOfLines(target, most, `(${recent.join(' or ')})`);
}

/** This is for lines whose last row lacks the value, as when each measure comes in a message of its own. */
export function lastFilledQuestion(target: Target, lastRows: readonly Row[], nowMs: number): Question {
  const near = nearLastRows(target, target.by, lastRows, nowMs);
  return latestOfLines(target, lastRows.length, `(${near.join(' or ')})`, `${target.value.name} ne null`);
}

/** Asks for the last few readings of one line before a time, the newest first. `line` may be its last row. */
export function earlierQuestion(target: Target, line: Row, atMs: number): Question {
  const period = { fromMs: Math.min(atMs, timeMsOf(target, line) || atMs) - EARLIER_MS, toMs: atMs };
  const conditions = [...ofLines(target, [line]), ...within(target, period), `${target.value.name} ne null`];
  return latest({ ...target, by: [] }, SAMPLE_ROWS, ...conditions);
}
