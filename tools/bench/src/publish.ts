import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { PACKAGE_ROOT } from '#platform/settings';
import { chartOf } from './chart.js';
import {
  figuresTable,
  outcomesIn,
  outcomesOf,
  outcomesTable,
  scaleTable,
  workloadsTable,
  type Report,
} from './report.js';

const PAGE = 'performance.md';
const CHART = 'performance.svg';
const BLOCK = /(?<=<!-- ([\w-]+) -->\n)[^]*?(?=<!-- \/\1 -->)/g;

/** Rows with one first cell are the same row. */
function withRowsOf(fresh: string, old: string): string {
  const rows = `${old}\n${fresh}`.split('\n').filter((line) => line.startsWith('|'));
  return [...new Map(rows.map((row) => [row.split('|')[1], `${row}\n`])).values()].join('');
}

/** Puts a report's tables between the page's marks. What the report lacks stays as it is. */
export function publish(report: Report): void {
  const fileOf = (name: string) => path.join(PACKAGE_ROOT, 'docs/reference', name);
  const page = readFileSync(fileOf(PAGE), 'utf8');
  const merged = (name: string, fresh: string) =>
    withRowsOf(fresh, [...page.matchAll(BLOCK)].find((match) => match[1] === name)?.[0] ?? '');
  const blocks = new Map<string, string>();
  if (report.scale > 1) {
    const name = `scale-${report.scale}`;
    blocks.set(name, merged(name, scaleTable(report)));
  } else {
    for (const [name, { figures }] of Object.entries(report.paths)) blocks.set(name, figuresTable(name, figures));
    blocks.set('workloads', merged('workloads', workloadsTable(report)));
    const targets = merged('targets', outcomesTable(outcomesOf(report)));
    blocks.set('targets', `![Each path beside its target](${CHART})\n\n${targets}`);
    writeFileSync(fileOf(CHART), chartOf(outcomesIn(targets)));
  }
  writeFileSync(
    fileOf(PAGE),
    page.replace(BLOCK, (old, name: string) => (blocks.has(name) ? `\n${blocks.get(name)}\n` : old)),
  );
}
