// These write what trends and panels ask of OData. No column of a user begins with "_", so the aliases do.
import { DAY_MS } from '#core/base';
import { textOf } from '../../api/json';
import { textLiteral, type Field, type Row } from '../data-sets/odata';
import { HOUR_MS, type Period } from './range';
import { inWholeSteps } from './steps';
import type { Target } from './target';

export type Question = Readonly<Record<string, string | number | undefined>>;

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
function ofLines({ by }: Target, lines: readonly Row[]): string[] {
  const [first, second] = by;
  if (!first) return [];
  if (!second && lines.every((row) => row[first.name] !== null))
    return [`${first.name} in (${lines.map((row) => literal(first, row[first.name])).join()})`];
  const isOf = (row: Row) => by.map((field) => `${field.name} eq ${literal(field, row[field.name])}`).join(' and ');
  return [`(${lines.map(isOf).join(' or ')})`];
}

const conditionOf = ({ devices, deviceColumn, source: { filter } }: Target, ...more: string[]) =>
  [
    devices && (devices.length > 0 ? `${deviceColumn} in (${devices.map(textLiteral).join()})` : 'false'),
    filter && `(${filter})`,
    ...more,
  ]
    .filter(Boolean)
    .join(' and ');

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

export function binsQuestion(target: Target, period: Period, stepMs: number, lines: readonly Row[]): Question {
  const { name, dataType } = target.value;
  const methods = {
    ...(dataType !== 'Boolean' && { min: '_Low', max: '_High' }),
    ...(!['String', 'Date', 'DateTime'].includes(dataType) && { average: '_Mean' }),
    last: '_Last',
  };
  const aggregates = Object.entries(methods).map(([method, alias]) => `${name} with ${method} as ${alias}`);
  return {
    $apply: applied(
      conditionOf(target, ...within(target, inWholeSteps(period, stepMs)), ...ofLines(target, lines)),
      binned(target, stepMs),
      `groupby((${['_At', ...namesOf(target.by)].join()}),aggregate(${aggregates.join()},$count as _Count))`,
    ),
    $orderby: '_At',
  };
}

function latest(target: Target, most: number, ...conditions: string[]): Question {
  const { time, value } = target;
  const by = namesOf(target.by);
  const condition = conditionOf(target, ...conditions);
  const $select = [...new Set([...by, time.name, value.name])].join();
  if (by.length === 0) return { $filter: condition || undefined, $orderby: `${time.name} desc`, $top: 1, $select };
  const $apply = applied(condition, `groupby((${by.join()}),topcount(1,${time.name}))`);
  return { $apply, $orderby: by.join(), $top: most, $select };
}

export const lastRowsQuestion = (target: Target, most: number): Question => latest(target, most);

/** This is for lines whose last row lacks the value, as when each measure comes in a message of its own. */
export const lastFilledQuestion = (target: Target, lines: readonly Row[], sinceMs: number): Question =>
  latest(target, lines.length, since(target, sinceMs), `${target.value.name} ne null`, ...ofLines(target, lines));

/** Asks for the value that one line had last before a time. */
export const earlierQuestion = (target: Target, line: Row, atMs: number): Question =>
  latest({ ...target, by: [] }, 1, ...ofLines(target, [line]), before(target, atMs), `${target.value.name} ne null`);
