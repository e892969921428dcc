import { must } from '#core/base';
import type { Outcome } from './measure.js';
import { margin, measuredText, targetText } from './report.js';

const WIDTH = 800;
const ROW = 24;
const TOP = 36;
const BARS_AT = 320;
const TARGET_LENGTH = 130;
const LONGEST_MARGIN = 2.2;

/** It paints its own background, since a page's theme need not be the one that the browser reports. */
const STYLE = `
  text { font: 13px system-ui, sans-serif; fill: #1f2328 }
  .page { fill: #fff } .faint { fill: #59636e } .met { fill: #0969da } .missed { fill: #bc4c00 } line { stroke: #1f2328 }
  @media (prefers-color-scheme: dark) {
    text { fill: #f0f6fc }
    .page { fill: #0d1117 } .faint { fill: #9198a1 } .met { fill: #4493f8 } .missed { fill: #f0883e } line { stroke: #f0f6fc }
  }`;

/** A bar for each target, which passes the line if the target is met. */
export function chartOf(all: readonly Outcome[]): string {
  const outcomes = all.filter(({ target }) => target);
  const height = TOP + outcomes.length * ROW + 12;
  const lineAt = BARS_AT + TARGET_LENGTH;
  const rows = outcomes.map((outcome, index) => {
    const top = TOP + index * ROW;
    const reach = must(margin(outcome), 'a target has a margin');
    const length = Math.round(Math.min(reach, LONGEST_MARGIN) * TARGET_LENGTH);
    const text = (x: number, anchor: string, words: string) =>
      `<text x="${x}" y="${top + 13}" text-anchor="${anchor}">${words}</text>`;
    const words = `${measuredText(outcome)} <tspan class="faint">(${targetText(outcome)})</tspan>`;
    return [
      text(BARS_AT - 10, 'end', outcome.name),
      `<rect class="${reach >= 1 ? 'met' : 'missed'}" x="${BARS_AT}" y="${top}" width="${length}" height="16" rx="2"/>`,
      text(Math.max(BARS_AT + length, lineAt) + 8, 'start', words),
    ].join('');
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img">
<title>Each path beside its target. A bar that passes the line meets it.</title>
<style>${STYLE}
</style>
<rect class="page" width="${WIDTH}" height="${height}" rx="6"/>
<text x="${lineAt}" y="20" text-anchor="middle">Target</text>
<text x="${WIDTH - 12}" y="20" text-anchor="end" class="faint">Longer is better</text>
${rows.join('\n')}
<line x1="${lineAt}" x2="${lineAt}" y1="${TOP - 8}" y2="${height - 12}" stroke-dasharray="3 3"/>
</svg>
`;
}
