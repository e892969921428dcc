import { useState, type KeyboardEvent } from 'react';

/** A place counts from a time and not from the start, since a live chart drops its oldest points. */
interface Place {
  readonly atMs: number;
  /** Several points may share a time. */
  readonly nth: number;
}

/** Lets keys step through a chart's points, whose times ascend. Gives the index of the one that is being read. */
export function useChartKeys(timesMs: readonly number[]) {
  const [place, setPlace] = useState<Place>();
  const last = timesMs.length - 1;
  const within = (index: number) => Math.max(0, Math.min(last, index));
  const index = place && within(timesMs.filter((atMs) => atMs < place.atMs).length + place.nth);
  const stop = () => setPlace(undefined);
  const onKeyDown = (event: KeyboardEvent) => {
    // With Alt, an arrow is the browser's Back or Forward.
    if (event.target !== event.currentTarget || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === 'Escape') return stop();
    const from = index ?? timesMs.length;
    const leap = Math.ceil(timesMs.length / 10);
    const to = {
      ArrowLeft: from - 1,
      ArrowRight: from + 1,
      PageUp: from - leap,
      PageDown: from + leap,
      Home: 0,
      End: last,
    }[event.key];
    const atMs = to === undefined ? undefined : timesMs[within(to)];
    if (to === undefined || atMs === undefined) return;
    event.preventDefault();
    setPlace({ atMs, nth: within(to) - timesMs.indexOf(atMs) });
  };
  return { index, handlers: { onKeyDown, onBlur: stop, onPointerMove: stop } };
}
