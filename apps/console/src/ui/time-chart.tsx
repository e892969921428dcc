import 'uplot/dist/uPlot.min.css';
import { useComputedColorScheme } from '@mantine/core';
import { useElementSize } from '@mantine/hooks';
import { useEffect, useId, useRef, useState, type CSSProperties, type KeyboardEvent, type ReactNode } from 'react';
import { createPortal } from 'react-dom';
import uPlot from 'uplot';
import { DAY_MS, must } from '#core/base';
import { useChartKeys } from './chart-keys';
import type { Cell, Point } from './chart-lines';
import { ChartMarks, type Mark } from './chart-marks';
import { legendNameOf, optionsOf, type Content, type Layout } from './chart-options';
import { useZoneName } from './zone';

export type { Spread } from './chart-lines';
export type { Mark } from './chart-marks';

/** It is drawn as a level line. */
export interface Limit {
  readonly label: string;
  readonly value: number;
  readonly isOnRight?: boolean;
}

export interface Span {
  readonly fromMs: number;
  readonly toMs: number;
}

export interface Zoom {
  /** Without a span, it goes back to the range from which it began. */
  readonly to: (span?: Span) => void;
  readonly by: (factor: number, aroundMs?: number) => void;
}

export interface ChartProps {
  readonly label: string;
  readonly names: readonly string[];
  /** They come in any order, with a value for each name. */
  readonly points: readonly Point[];
  /** Without it, the chart reaches from its first point to its last. */
  readonly period?: Span;
  /** The points are dates, which lie in no zone. Each is given as its midnight in UTC. */
  readonly isByDate?: boolean;
  /** Tells for each name whether it has the second axis. */
  readonly onRight?: readonly boolean[];
  readonly unit?: string;
  readonly min?: number;
  readonly max?: number;
  readonly marks?: readonly Mark[];
  readonly limits?: readonly Limit[];
  /** They are shaded. */
  readonly spans?: readonly Span[];
  readonly zoom?: Zoom;
  /** These take the place of lines. They are given a way to place a span. */
  readonly lanes?: (placeOf: (span: Span) => CSSProperties) => ReactNode;
}

const LEAST_SPAN_MS = 10_000;
const MARK_PIXELS = 24;
const NO_CURSOR = { left: -10, top: -10 };
const ZOOM_KEYS: Partial<Record<string, number>> = { '+': 0.5, '=': 0.5, '-': 2 };

const plotted = (cell: Cell | undefined) =>
  typeof cell === 'number' ? cell : typeof cell === 'object' ? cell?.mean : null;

export default function TimeChart(props: ChartProps) {
  const { label, names, period, isByDate = false, onRight = [], marks, limits = [], spans = [], zoom, lanes } = props;
  const { ref: area, width, height } = useElementSize<HTMLDivElement>();
  const holder = useRef<HTMLDivElement>(null);
  const legend = useRef<HTMLDivElement>(null);
  const [plot, setPlot] = useState<uPlot>();
  const points = props.points.toSorted((a, b) => a.atMs - b.atMs);
  const firstMs = period?.fromMs ?? must(points[0], 'a chart has a period or a point').atMs;
  const lastMs =
    period?.toMs ??
    Math.max(
      ...[...points.slice(-1), ...(marks ?? [])].map(({ atMs }) => atMs),
      ...spans.slice(-1).map(({ toMs }) => toMs),
    );
  const min = Math.min(firstMs, lastMs - (isByDate ? DAY_MS : LEAST_SPAN_MS));
  const shownMarks = (marks ?? []).filter(({ atMs }) => atMs >= firstMs && atMs <= lastMs);
  const keys = useChartKeys(points.map(({ atMs }) => atMs));
  const keyedMs = points[keys.index ?? -1]?.atMs;
  const hintId = useId();
  const layout: Layout = {
    lines: [
      ...names.map((name, index) => ({ name, isOnRight: onRight[index] ?? false })),
      ...limits.map(({ label, value, isOnRight = false }) => ({ name: label, isOnRight, limit: value })),
    ],
    scheme: useComputedColorScheme(),
    zone: useZoneName(),
    isByDate,
    isZoomable: zoom !== undefined,
    hasMarks: marks !== undefined,
    isBare: lanes !== undefined,
    unit: props.unit,
    min: props.min,
    max: props.max,
  };
  const longestName = Math.max(0, ...layout.lines.map((line) => legendNameOf(line).length));
  const layoutKey = JSON.stringify(layout);
  const content = useRef<Content>({ points: [], keyed: undefined, onSelect: undefined });

  useEffect(() => {
    const elementOf = ({ current }: typeof holder) => must(current, 'effects run after the first paint');
    const options = optionsOf(JSON.parse(layoutKey) as Layout, () => content.current, elementOf(legend));
    const made = new uPlot(options, [[]], elementOf(holder));
    setPlot(made);
    return () => made.destroy();
  }, [layoutKey]);

  useEffect(() => {
    if (plot?.series.length !== layout.lines.length + 1 || width === 0) return;
    content.current = { points, keyed: keys.index, onSelect: zoom?.to };
    plot.batch(() => {
      plot.setSize({ width, height });
      plot.setData([
        points.map(({ atMs }) => atMs),
        ...layout.lines.map((_, index) => points.map(({ values }) => plotted(values[index]) ?? null)),
      ]);
      plot.setScale('x', { min, max: lastMs });
    });
    if (keyedMs === undefined) return;
    plot.setCursor({ left: plot.valToPos(keyedMs, 'x'), top: 0 });
    return () => {
      content.current = { ...content.current, keyed: undefined };
      plot.setCursor(NO_CURSOR);
    };
  });

  function onKeyDown(event: KeyboardEvent): void {
    keys.handlers.onKeyDown(event);
    // With Ctrl, these keys zoom the whole page.
    if (event.ctrlKey || event.metaKey) return;
    const factor = ZOOM_KEYS[event.key];
    if (factor) zoom?.by(factor, keyedMs);
    else if (event.key === '0') zoom?.to();
  }

  const shareOf = (atMs: number) => (100 * (Math.min(lastMs, Math.max(min, atMs)) - min)) / (lastMs - min);
  const placeOf = ({ fromMs, toMs }: Span) => ({ left: `${shareOf(fromMs)}%`, right: `${100 - shareOf(toMs)}%` });
  const overlay = (
    <>
      {spans
        .filter(({ fromMs, toMs }) => toMs >= min && fromMs <= lastMs)
        .map((span, index) => (
          <div key={index} className="chart-span" style={placeOf(span)} />
        ))}
      {lanes?.(placeOf)}
      <ChartMarks
        marks={shownMarks}
        shareOf={shareOf}
        buttonMs={((lastMs - min) * MARK_PIXELS) / Math.max(1, width - 100)}
        zoomTo={zoom?.to}
      />
    </>
  );
  return (
    <div
      role="group"
      aria-label={label}
      aria-describedby={hintId}
      className={lanes ? 'chart bare' : 'chart'}
      style={{ '--lanes': names.length, '--name-length': longestName } as CSSProperties}
      tabIndex={0}
      {...keys.handlers}
      onKeyDown={onKeyDown}
    >
      <div ref={area} className="chart-area" onDoubleClick={() => zoom?.to()}>
        <div ref={holder} />
      </div>
      <div ref={legend} aria-live={keys.index === undefined ? 'off' : 'polite'} />
      <div id={hintId} className="chart-hint">
        ← and → read single values.{zoom && ' + and − zoom, and 0 goes back.'}
      </div>
      {plot && createPortal(overlay, plot.over)}
    </div>
  );
}
