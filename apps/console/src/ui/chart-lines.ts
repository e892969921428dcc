// uPlot keeps the scales, axes, cursor and legend. These draw the lines, since it has no bands that end at gaps.
import type uPlot from 'uplot';

/** It stands for the readings of one step of time. */
export interface Spread {
  readonly mean: number;
  readonly low: number;
  readonly high: number;
  readonly last: number;
  readonly isAfterGap: boolean;
}

export type Run = (Spread & { readonly atMs: number })[];

/** A text is shown only in the legend. Where a line has null, it passes on to its next point. */
export type Cell = number | string | Spread | null;

export interface Point {
  readonly atMs: number;
  readonly values: readonly Cell[];
}

/** Cuts one line of the points, which ascend, at its gaps. */
export function runsOf(points: readonly Point[], line: number): Run[] {
  const runs: Run[] = [];
  for (const { atMs, values } of points) {
    const cell = values[line] ?? null;
    if (cell === null || typeof cell === 'string') continue;
    const spread =
      typeof cell === 'number' ? { mean: cell, low: cell, high: cell, last: cell, isAfterGap: false } : cell;
    if (spread.isAfterGap || runs.length === 0) runs.push([]);
    runs.at(-1)?.push({ ...spread, atMs });
  }
  return runs;
}

/** With this many pixels for each, points are drawn as dots. */
const DOT_ROOM = 14;

function withPen(plot: uPlot, colour: string, draw: (pen: CanvasRenderingContext2D) => void): void {
  const { ctx: pen, bbox } = plot;
  const margin = 4 * devicePixelRatio;
  pen.save();
  pen.beginPath();
  pen.rect(bbox.left - margin, bbox.top - margin, bbox.width + 2 * margin, bbox.height + 2 * margin);
  pen.clip();
  pen.setLineDash([]);
  Object.assign(pen, { strokeStyle: colour, fillStyle: colour, lineJoin: 'round', lineCap: 'round' });
  draw(pen);
  pen.restore();
}

export function drawRuns(plot: uPlot, runs: readonly Run[], scale: string, colour: string): void {
  const x = (atMs: number) => plot.valToPos(atMs, 'x', true);
  const y = (value: number) => plot.valToPos(value, scale, true);
  withPen(plot, colour, (pen) => {
    for (const run of runs) {
      const band = new Path2D();
      for (const { atMs, high } of run) band.lineTo(x(atMs), y(high));
      for (const { atMs, low } of run.toReversed()) band.lineTo(x(atMs), y(low));
      band.closePath();
      Object.assign(pen, { globalAlpha: 0.16 }).fill(band);
      // A spike within one step has hardly any area, so the band has an edge.
      Object.assign(pen, { globalAlpha: 0.4, lineWidth: devicePixelRatio }).stroke(band);

      const line = new Path2D();
      for (const { atMs, mean } of run) line.lineTo(x(atMs), y(mean));
      Object.assign(pen, { globalAlpha: 1, lineWidth: 1.75 * devicePixelRatio }).stroke(line);
      const width = x(run.at(-1)?.atMs ?? 0) - x(run[0]?.atMs ?? 0);
      if (width > 2 && width < (run.length - 1) * DOT_ROOM * devicePixelRatio) continue;
      for (const { atMs, mean } of run) {
        pen.beginPath();
        pen.arc(x(atMs), y(mean), 2.5 * devicePixelRatio, 0, 2 * Math.PI);
        pen.fill();
      }
    }
  });
}

export function drawLimit(plot: uPlot, value: number, scale: string, colour: string): void {
  const { left, width } = plot.bbox;
  const y = plot.valToPos(value, scale, true);
  withPen(plot, colour, (pen) => {
    pen.setLineDash([6, 5].map((length) => length * devicePixelRatio));
    Object.assign(pen, { lineWidth: 1.25 * devicePixelRatio }).stroke(new Path2D(`M${left} ${y}h${width}`));
  });
}
