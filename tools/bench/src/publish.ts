import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { PACKAGE_ROOT } from '#settings';
import { chartOf } from './chart.js';
import { figuresTable, outcomesTable, scaleTable, type Report } from './report.js';

const [PAGE, CHART] = ['performance.md', 'performance.svg'];
const BLOCK = /(?<=<!-- ([\w-]+) -->\n)[^]*?(?=<!-- \/\1 -->)/g;

/** Puts a report's tables between the page's marks. What the report lacks stays as it is. */
export function publish(report: Report): void {
  const fileOf = (name: string) => path.join(PACKAGE_ROOT, 'docs', name);
  const blocks = new Map<string, string>();
  if (report.scale > 1) {
    blocks.set(`scale-${report.scale}`, scaleTable(report));
  } else {
    for (const [name, { figures }] of Object.entries(report.paths)) blocks.set(name, figuresTable(name, figures));
    blocks.set('targets', `![Each path beside its target](${CHART})\n\n${outcomesTable(report)}`);
    writeFileSync(fileOf(CHART), chartOf(report));
  }
  const page = readFileSync(fileOf(PAGE), 'utf8');
  writeFileSync(
    fileOf(PAGE),
    page.replace(BLOCK, (old, name: string) => (blocks.has(name) ? `\n${blocks.get(name)}\n` : old)),
  );
}
