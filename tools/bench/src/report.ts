import { must, sum } from '#core/base';
import { CPU, medianOf, PEAK, RATE, rounded, type Figure, type Finding, type Outcome } from './measure.js';
import { EVERYDAY, WORKLOADS } from './workloads.js';

/** What `--json` prints. */
export interface Report {
  readonly machine: string;
  readonly scale: number;
  readonly paths: Record<string, Finding>;
}

export const OURS = 'Tidegate';
export const FLINK = 'Flink SQL';

const number = (value: number) => value.toLocaleString('en');

/** The hub's figure over Flink's, for each of these workloads that has both. */
function toFlink({ paths }: Report, workloads: object, unit: string): number[] {
  return Object.keys(workloads).flatMap((path) => {
    const [ours, flink] = [OURS, FLINK].map((name) => medianOf(paths[path]?.figures ?? [], name, unit));
    return ours && flink ? ours / flink : [];
  });
}

/** It begins with those that span the workloads, if the report has all that they need. */
export function outcomesOf(report: Report): Outcome[] {
  const own = Object.values(report.paths).flatMap(({ outcomes }) => outcomes);
  const rates = toFlink(report, EVERYDAY, RATE);
  if (rates.length < Object.keys(EVERYDAY).length) return own;
  const mean = rounded(Math.exp(sum(rates.map(Math.log)) / rates.length));
  const memory = rounded(Math.max(...toFlink(report, WORKLOADS, PEAK)));
  return [
    { name: `Everyday work, to ${FLINK}, geometric mean`, measured: mean, sign: '×', target: { atLeast: 3 } },
    { name: `Memory, to ${FLINK}, at worst`, measured: memory, sign: '×', target: { atMost: 0.333 } },
    ...own,
  ];
}

export const measuredText = ({ measured, sign }: Outcome): string => number(measured) + sign;

export function targetText({ target, sign }: Outcome): string {
  if (!target) return '';
  return 'atLeast' in target ? `at least ${number(target.atLeast)}${sign}` : `at most ${number(target.atMost)}${sign}`;
}

/** 1 where the target is just met, and more where it is beaten. */
export function margin({ measured, target }: Outcome): number | undefined {
  return target && ('atLeast' in target ? measured / target.atLeast : target.atMost / measured);
}

const table = (head: readonly string[], rows: readonly string[][]) =>
  [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |\n`).join('');

function cell(figures: readonly Figure[], name: string, unit: string): string {
  const figure = figures.find((each) => each.name === name && each.unit === unit);
  if (!figure) return '';
  const { median, min, max } = figure;
  return number(median) + (min < max ? ` (${number(min)} to ${number(max)})` : '');
}

export function workloadsTable({ paths }: Report): string {
  const columns = [RATE, CPU, PEAK].flatMap((unit) => [OURS, FLINK].map((name) => ({ name, unit })));
  const rows = Object.entries(paths)
    .filter(([path]) => path in WORKLOADS)
    .map(([path, { figures }]) => [`\`${path}\``, ...columns.map(({ name, unit }) => cell(figures, name, unit))]);
  return table(['Workload', ...columns.map(({ name, unit }) => (name === OURS ? `${name}, ${unit}` : name))], rows);
}

export function figuresTable(path: string, figures: readonly Figure[]): string {
  const units = [...new Set(figures.map(({ unit }) => unit))];
  const names = [...new Set(figures.map(({ name }) => name))];
  const rows = names.map((name) => [name, ...units.map((unit) => cell(figures, name, unit))]);
  return table([`\`${path}\``, ...units], rows);
}

export function outcomesTable(outcomes: readonly Outcome[]): string {
  const rows = outcomes.map((outcome) => {
    const holds = outcome.target ? (must(margin(outcome), 'a target has a margin') >= 1 ? 'Yes' : 'No') : '';
    return [outcome.name, measuredText(outcome), targetText(outcome), holds];
  });
  return table(['Path', 'Measured', 'Target', 'Holds'], rows);
}

/** Reads back the rows of `outcomesTable` that have a target. */
export function outcomesIn(text: string): Outcome[] {
  const parsed = (digits = '') => Number(digits.replaceAll(',', ''));
  return Array.from(text.matchAll(/^\| (.+) \| ([\d.,]+)(.*) \| at (least|most) ([\d.,]+)/gm), (match) => {
    const [, name = '', measured, sign = '', bound, limit] = match;
    const target = bound === 'least' ? { atLeast: parsed(limit) } : { atMost: parsed(limit) };
    return { name, measured: parsed(measured), sign, target };
  });
}

/** With no targets, since those are for the usual size. */
export function scaleTable({ paths }: Report): string {
  const rows = Object.entries(paths).map(([path, { figures, outcomes }]) => {
    const ours = (figures.find(({ name }) => name === OURS) ?? figures[0])?.name;
    const own = figures.filter(({ name }) => name === ours).slice(0, 2);
    return [
      `\`${path}\``,
      own.map(({ median, unit }) => `${number(median)} ${unit}`).join(', '),
      outcomes.map((outcome) => `${outcome.name}: ${measuredText(outcome)}`).join('. '),
    ];
  });
  return table(['Path', 'Tidegate', 'Outcome'], rows);
}

/** As Markdown, which reads in a terminal too. */
export function reportText(report: Report): string {
  const paths = Object.entries(report.paths);
  const sections = paths.map(([path, { title, figures }]) => `${title}\n\n${figuresTable(path, figures)}`);
  return [...sections, outcomesTable(outcomesOf(report)), report.machine].join('\n');
}
