import { itemAt } from '#core/base';

interface Counted {
  readonly atMs: number;
  /** This many readings fell into the step. */
  readonly count: number;
}

/** A silence is a gap once about two readings are missing. */
const MISSED_READINGS = 2.5;
const NEIGHBOURS = 5;

const lowerMedian = (values: readonly number[]) => values.toSorted((a, b) => a - b)[(values.length - 1) >> 1] ?? 0;

/**
 * Tells for each step with readings whether a gap lies before it. A sensor that reports every ten minutes leaves most
 * short steps empty, so a silence is judged by the pace around it, which may also change.
 */
export function gapsIn(bins: readonly Counted[], stepMs: number): boolean[] {
  const distancesMs = bins.slice(1).map(({ atMs }, index) => atMs - itemAt(bins, index).atMs);
  const pacesMs = distancesMs.map((distanceMs, index) => distanceMs / itemAt(bins, index).count);
  return bins.map((_, index) => {
    const at = index - 1;
    if (at < 0) return false;
    const sides = [pacesMs.slice(Math.max(0, at - NEIGHBOURS), at), pacesMs.slice(index, index + NEIGHBOURS)];
    // A side with one distance may be a gap itself.
    const known = sides.filter((side) => side.length > 1);
    const paceMs = Math.max(...(known.length > 0 ? known : [pacesMs]).map(lowerMedian));
    return itemAt(distancesMs, at) - stepMs > MISSED_READINGS * paceMs;
  });
}

/** Gives how long a line may be silent after its last step, before that counts as a gap. */
export function patienceMsOf(bins: readonly Counted[], stepMs: number): number {
  const last = bins.slice(-NEIGHBOURS - 1);
  const pacesMs = last.slice(1).map(({ atMs }, index) => (atMs - itemAt(last, index).atMs) / itemAt(last, index).count);
  return stepMs + MISSED_READINGS * lowerMedian(pacesMs);
}
