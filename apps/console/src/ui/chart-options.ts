import uPlot from 'uplot';
import { DAY_MS } from '#core/base';
import { drawLimit, drawRuns, runsOf, type Cell, type Point } from './chart-lines';
import { figure, time } from './format';

/** A change in any of this makes the plot anew. */
export interface Layout {
  readonly lines: readonly { readonly name: string; readonly isOnRight: boolean; readonly limit?: number }[];
  readonly scheme: 'light' | 'dark';
  readonly zone: string;
  readonly isByDate: boolean;
  readonly isZoomable: boolean;
  readonly hasMarks: boolean;
  /** Something else draws the lines, and there is no axis of values. */
  readonly isBare: boolean;
  readonly unit: string | undefined;
  readonly min: number | undefined;
  readonly max: number | undefined;
}

/** The plot reads this whenever it draws. */
export interface Content {
  readonly points: readonly Point[];
  /** This is the point that the keys have chosen. */
  readonly keyed: number | undefined;
  readonly onSelect: ((period: { fromMs: number; toMs: number }) => void) | undefined;
}

const LOOKS = {
  light: {
    lines: '#0b7285 #7048e8 #d9480f #2b8a3e #c2255c #1864ab #a88400 #0ca678 #9c36b5 #74523a #5c940d #495057'.split(' '),
    limit: '#c22525',
    text: '#586672',
    grid: '#e9eef1',
  },
  dark: {
    lines: '#66d9e8 #b197fc #ffa94d #8ce99a #faa2c1 #74c0fc #ffe066 #38d9a9 #e599f7 #d2b49c #c0eb75 #ced4da'.split(' '),
    limit: '#ff8f8f',
    text: '#9aa8b3',
    grid: '#232f38',
  },
};
const CLOCK = [
  [86_400_000, '{YYYY}-{MM}-{DD}', null, null, null, null, null, null, 1],
  [60_000, '{HH}:{mm}', '\n{YYYY}-{MM}-{DD}', '\n{YYYY}-{MM}-{DD}', '\n{YYYY}-{MM}-{DD}', null, null, null, 1],
  [1000, '{HH}:{mm}:{ss}', null, null, null, null, null, null, 1],
  [1, '{mm}:{ss}.{fff}', null, null, null, null, null, null, 1],
];
const DAY_STEPS = [1, 2, 7, 14, 28, 91, 182, 364, 1820, 3640, 36_400].map((days) => days * DAY_MS);
/** A shorter drag is a click that slipped. */
const LEAST_DRAG_PIXELS = 6;

const exact = (value: number) => value.toLocaleString('en', { maximumSignificantDigits: 15 });

const dateOf = (atMs: number) => new Date(atMs).toISOString().slice(0, 10);

function wordsOf(cell: Cell, unit: string | undefined): string {
  if (cell === null || typeof cell === 'string') return cell ?? '–';
  const after = unit ? ` ${unit}` : '';
  if (typeof cell === 'number') return exact(cell) + after;
  const { mean, low, high } = cell;
  return low === high ? exact(low) + after : `${figure(mean)}${after} (${figure(low)} to ${figure(high)})`;
}

/** A click on a line's name hides the line. As a button, the name is open to the keyboard too. */
const switchFor = (name: string) =>
  Object.assign(document.createElement('button'), {
    type: 'button',
    textContent: name,
    title: 'Hide or show its line',
  });

export const legendNameOf = ({ name, isOnRight }: Layout['lines'][number]): string =>
  isOnRight ? `${name}, right axis` : name;

const scaleOf = ({ isOnRight }: Layout['lines'][number]) => (isOnRight ? 'right' : 'y');

export function optionsOf(layout: Layout, content: () => Content, legend: HTMLElement): uPlot.Options {
  const { lines, scheme, zone, isByDate, isZoomable, hasMarks, isBare, unit } = layout;
  const look = LOOKS[scheme];
  const colourOf = (index: number) =>
    (lines[index]?.limit === undefined && look.lines[index % look.lines.length]) || look.limit;
  const shownIn = (plot: uPlot) => [...lines.entries()].filter(([index]) => plot.series[index + 1]?.show);
  // The letters of a wall are larger.
  const em = 0.75 * parseFloat(getComputedStyle(document.documentElement).fontSize);
  const axis = {
    stroke: look.text,
    font: `${em}px "Inter Variable"`,
    grid: { stroke: look.grid, width: 1 },
    ticks: { show: false },
  };
  const valueAxis: uPlot.Axis = {
    ...axis,
    space: 3 * em,
    size: (_, labels: string[] | null) =>
      em + 0.65 * em * Math.max(2, ...(labels ?? []).map((label: string | null) => label?.length ?? 0)),
  };
  const hasRight = lines.some(({ isOnRight }) => isOnRight);

  function rangeOf(plot: uPlot, _: number, __: number, scale: string): uPlot.Range.MinMax {
    const values = shownIn(plot)
      .filter(([, line]) => scaleOf(line) === scale)
      .flatMap(
        ([index, { limit }]) =>
          limit ??
          runsOf(content().points, index)
            .flat()
            .flatMap(({ low, high }) => [low, high]),
      );
    if (values.length === 0) return [0, 1];
    const [low, high] = uPlot.rangeNum(Math.min(...values), Math.max(...values), 0.1, true);
    // The band is never cut off, so a set scale only widens it.
    const { min, max } = scale === 'y' ? layout : {};
    const least = min !== undefined && values.every((value) => value >= min) ? min : low;
    return [least, max !== undefined && values.every((value) => value <= max) ? max : high];
  }

  function draw(plot: uPlot): void {
    for (const [index, line] of shownIn(plot)) {
      if (line.limit === undefined) drawRuns(plot, runsOf(content().points, index), scaleOf(line), colourOf(index));
      else drawLimit(plot, line.limit, scaleOf(line), colourOf(index));
    }
  }

  function select(plot: uPlot): void {
    const { left, width } = plot.select;
    plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    if (width >= LEAST_DRAG_PIXELS)
      content().onSelect?.({ fromMs: plot.posToVal(left, 'x'), toMs: plot.posToVal(left + width, 'x') });
  }

  // A state holds from its point on.
  const begunBy = (atMs: number) =>
    Math.max(
      0,
      content().points.findLastIndex((point) => point.atMs <= atMs),
    );
  const cellAt = (index: number, at: number | null): Cell => {
    const { points } = content();
    if (at !== null) return points[at]?.values[index] ?? null;
    const latest = points.findLast(({ values }) => (values[index] ?? null) !== null)?.values[index] ?? null;
    return latest !== null && typeof latest === 'object' ? latest.last : latest;
  };
  return {
    width: 0,
    height: 0,
    ms: 1,
    tzDate: (atMs) => uPlot.tzDate(new Date(atMs), isByDate ? 'UTC' : zone),
    padding: [hasMarks ? 26 : isBare ? 0 : 10, hasRight ? 0 : 2.5 * em, 0, isBare ? 3 * em : 0],
    legend: { mount: (_, table) => legend.replaceChildren(table) },
    cursor: {
      y: false,
      ...(isBare && { points: { show: false } }),
      drag: { x: isZoomable, setScale: false },
      bind: { dblclick: () => null },
      // A place on the screen cannot tell points apart that share a time.
      dataIdx: (_, __, nearest, atMs) => content().keyed ?? (isBare ? begunBy(atMs) : nearest),
    },
    scales: { y: { range: rangeOf }, right: { range: rangeOf } },
    series: [
      {
        label: isByDate ? 'Date' : isBare ? 'Time' : `Time in ${zone}`,
        value: (_, atMs: number | null) => (atMs === null ? 'latest' : isByDate ? dateOf(atMs) : time(atMs)),
      },
      ...lines.map((line, index) => ({
        label: isBare ? line.name : switchFor(legendNameOf(line)),
        scale: scaleOf(line),
        stroke: colourOf(index),
        fill: line.limit === undefined ? colourOf(index) : undefined,
        width: 2,
        paths: () => null,
        points: { show: false },
        value: (_: uPlot, __: number, ___: number, at: number | null) =>
          wordsOf(line.limit ?? cellAt(index, at), line.isOnRight ? undefined : unit),
      })),
    ],
    axes: [
      { ...axis, values: CLOCK, space: 7.5 * em, size: 3.4 * em, ...(isByDate && { incrs: DAY_STEPS }) },
      { ...valueAxis, show: !isBare && !lines.every(({ isOnRight }) => isOnRight) },
      ...(hasRight ? [{ ...valueAxis, scale: 'right', side: 1, grid: { show: false } }] : []),
    ],
    hooks: { draw: [draw], setSelect: [select] },
  };
}
