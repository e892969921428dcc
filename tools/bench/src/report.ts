import { must } from '#core/base';
import type { Figure, Finding, Outcome } from './measure.js';

/** What `--json` prints. */
export interface Report {
  readonly machine: string;
  readonly scale: number;
  readonly paths: Record<string, Finding>;
}

export const OURS = 'Tidegate';
export const FLINK = 'Flink SQL';

const number = (value: number) => value.toLocaleString('en');

export const outcomesOf = ({ paths }: Report): Outcome[] => Object.values(paths).flatMap(({ outcomes }) => outcomes);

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

export function figuresTable(path: string, figures: readonly Figure[]): string {
  const units = [...new Set(figures.map(({ unit }) => unit))];
  const cell = (name: string, unit: string) => {
    const figure = figures.find((each) => each.name === name && each.unit === unit);
    if (!figure) return '';
    const { median, min, max } = figure;
    return number(median) + (min < max ? ` (${number(min)} to ${number(max)})` : '');
  };
  const names = [...new Set(figures.map(({ name }) => name))];
  const rows = names.map((name) => [name, ...units.map((unit) => cell(name, unit))]);
  return table([`\`${path}\``, ...units], rows);
}

export function outcomesTable(report: Report): string {
  const rows = outcomesOf(report).map((outcome) => {
    const holds = outcome.target ? (must(margin(outcome), 'a target has a margin') >= 1 ? 'Yes' : 'No') : '';
    return [outcome.name, measuredText(outcome), targetText(outcome), holds];
  });
  return table(['Path', 'Measured', 'Target', 'Holds'], rows);
}

/** With no targets, since those are for the usual size. */
export function scaleTable({ paths }: Report): string {
  const rows = Object.entries(paths).map(([path, { figures, outcomes }]) => {
    const ours = (figures.find(({ name }) => name === 'Tidegate') ?? figures[0])?.name;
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
  return [...sections, outcomesTable(report), report.machine].join('\n');
}
