import 'uplot/dist/uPlot.min.css';
import { useComputedColorScheme } from '@mantine/core';
import { useElementSize } from '@mantine/hooks';
import { Zap } from 'lucide-react';
import { useEffect, useId, useRef, useState } from 'react';
import { createPortal } from 'react-dom';
import uPlot from 'uplot';
import { DAY_MS, must } from '#core/base';
import { useChartKeys } from './chart-keys';
import { time } from './format';
import { useZoneName } from './zone';

export interface Mark {
  readonly key: string;
  readonly atMs: number;
  readonly label: string;
  readonly onClick: () => void;
}

/** It is drawn as a level line. */
export interface Limit {
  readonly label: string;
  readonly value: number;
}

/** It is drawn as a shaded stretch of time. */
export interface Span {
  readonly fromMs: number;
  readonly toMs: number;
}

interface Props {
  readonly label: string;
  readonly names: readonly string[];
  /** They come in any order, with a value for each name. */
  readonly points: readonly { readonly atMs: number; readonly values: readonly (number | null)[] }[];
  /** The points are dates, which lie in no zone. Each is given as its midnight in UTC. */
  readonly isByDate?: boolean;
  readonly marks?: readonly Mark[];
  readonly limits?: readonly Limit[];
  readonly spans?: readonly Span[];
}

const HEIGHT = 260;
const LOOKS = {
  light: {
    lines: ['#0b7285', '#7048e8', '#d9480f', '#2b8a3e', '#c2255c', '#1864ab'],
    limit: '#c22525',
    text: '#586672',
    grid: '#e9eef1',
  },
  dark: {
    lines: ['#66d9e8', '#b197fc', '#ffa94d', '#8ce99a', '#faa2c1', '#74c0fc'],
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
const LEAST_SPAN_MS = 10_000;
const DAY_STEPS = [1, 2, 7, 14, 28, 91, 182, 364, 1820, 3640, 36_400].map((days) => days * DAY_MS);
const DIGIT_WIDTH = 8;
const NO_CURSOR = { left: -10, top: -10 };

const figure = (value: number | null | undefined) =>
  value?.toLocaleString('en', { maximumSignificantDigits: 15 }) ?? '–';

const dateOf = (atMs: number) => new Date(atMs).toISOString().slice(0, 10);

/** A click on a line's name hides the line. As a button, the name is open to the keyboard too. */
const switchFor = (name: string) =>
  Object.assign(document.createElement('button'), {
    type: 'button',
    textContent: name,
    title: 'Hide or show its line',
  });

/** A crowded chart draws lines and no points, which would hide a line that has only one. */
function lonePoint(plot: uPlot, line: number): number[] | null {
  const known = Array.from(plot.data[line] ?? []).flatMap((value, at) => (value === null ? [] : [at]));
  return known.length === 1 ? known : null;
}

export default function TimeChart(props: Props) {
  const { label, names, points, isByDate = false, marks = [], limits = [], spans = [] } = props;
  const { ref, width } = useElementSize<HTMLDivElement>();
  const holder = useRef<HTMLDivElement>(null);
  const [plot, setPlot] = useState<uPlot>();
  const scheme = useComputedColorScheme();
  const zone = useZoneName();
  const namesKey = JSON.stringify([names, limits.map(({ label }) => label)]);
  const sorted = points.toSorted((a, b) => a.atMs - b.atMs);
  const firstMs = must(sorted[0], 'a chart has a point').atMs;
  const shown = marks.filter(({ atMs }) => atMs >= firstMs);
  const max = Math.max(
    ...[...sorted.slice(-1), ...shown].map(({ atMs }) => atMs),
    ...spans.slice(-1).map(({ toMs }) => toMs),
  );
  const min = Math.min(firstMs, max - (isByDate ? DAY_MS : LEAST_SPAN_MS));
  const keys = useChartKeys(sorted.map(({ atMs }) => atMs));
  const keyed = useRef<number>(undefined);
  const hintId = useId();

  useEffect(() => {
    const { lines, limit, text, grid } = LOOKS[scheme];
    const axis = {
      stroke: text,
      font: '12px "Inter Variable"',
      grid: { stroke: grid, width: 1 },
      ticks: { show: false },
    };
    const [lineNames, limitNames] = JSON.parse(namesKey) as [string[], string[]];
    const series = [...lineNames, ...limitNames].map((name, index) => ({
      label: switchFor(name),
      ...(index < lineNames.length
        ? { stroke: lines[index % lines.length], width: 2, points: { filter: lonePoint } }
        : { stroke: limit, width: 1.5, dash: [6, 4], points: { show: false } }),
      spanGaps: true,
      value: (plot: uPlot, value: number | null, line: number, at: number | null) =>
        figure(at === null ? Array.from(plot.data[line] ?? []).findLast((known) => known !== null) : value),
    }));
    const options: uPlot.Options = {
      width: holder.current?.clientWidth ?? 0,
      height: HEIGHT,
      ms: 1,
      tzDate: (atMs) => uPlot.tzDate(new Date(atMs), isByDate ? 'UTC' : zone),
      padding: [28, 40, 0, 0],
      // A place on the screen cannot tell points apart that share a time.
      cursor: { y: false, drag: { x: false }, dataIdx: (_, __, nearest) => keyed.current ?? nearest },
      series: [
        {
          label: isByDate ? 'Date' : `Time in ${zone}`,
          value: (_, atMs: number | null) => (atMs === null ? 'latest' : isByDate ? dateOf(atMs) : time(atMs)),
        },
        ...series,
      ],
      axes: [
        { ...axis, values: CLOCK, space: 90, ...(isByDate && { incrs: DAY_STEPS }) },
        {
          ...axis,
          size: (_, labels: string[] | null) =>
            20 + DIGIT_WIDTH * Math.max(2, ...(labels ?? []).map(({ length }) => length)),
        },
      ],
    };
    const made = new uPlot(options, [[]], must(holder.current, 'effects run after the first paint'));
    setPlot(made);
    return () => made.destroy();
  }, [namesKey, scheme, zone, isByDate]);

  useEffect(() => {
    if (plot?.series.length !== names.length + limits.length + 1) return;
    // A limit runs from edge to edge, also where the readings do not.
    const edge = (atMs: number) => (limits.length > 0 ? [{ atMs, values: [] }] : []);
    const drawn: Props['points'] = [...edge(min - 1), ...sorted, ...edge(max + 1)];
    plot.batch(() => {
      plot.setSize({ width, height: HEIGHT });
      plot.setData([
        drawn.map(({ atMs }) => atMs),
        ...names.map((_, index) => drawn.map(({ values }) => values[index] ?? null)),
        ...limits.map(({ value }) => drawn.map(() => value)),
      ]);
      plot.setScale('x', { min, max });
    });
    const point = keys.index === undefined ? undefined : sorted[keys.index];
    if (!point) return;
    keyed.current = drawn.indexOf(point);
    plot.setCursor({ left: plot.valToPos(point.atMs, 'x'), top: 0 });
    return () => {
      keyed.current = undefined;
      plot.setCursor(NO_CURSOR);
    };
  });

  const shareOf = (atMs: number) => (100 * (Math.min(max, Math.max(min, atMs)) - min)) / (max - min);
  const shades = spans.map(({ fromMs, toMs }, index) => (
    <div key={index} className="chart-span" style={{ left: `${shareOf(fromMs)}%`, right: `${100 - shareOf(toMs)}%` }} />
  ));
  const flags = shown.map(({ key, atMs, label, onClick }) => (
    <div key={key} className="chart-mark" style={{ left: `${shareOf(atMs)}%` }}>
      <button type="button" aria-label={label} title={label} onClick={onClick}>
        <Zap size={16} fill="currentColor" />
      </button>
    </div>
  ));
  return (
    <div
      ref={ref}
      role="group"
      aria-label={label}
      aria-describedby={hintId}
      className="chart"
      tabIndex={0}
      style={{ minHeight: HEIGHT }}
      {...keys.handlers}
    >
      <div ref={holder} aria-live={keys.index === undefined ? 'off' : 'polite'} />
      <div id={hintId} className="chart-hint">
        ← and → read single values.
      </div>
      {plot && createPortal([...shades, ...flags], plot.over)}
    </div>
  );
}
