import { sum } from '#core/base';
import { gapsIn, patienceMsOf } from './gaps';
import type { Period } from './range';

export interface StateBin {
  readonly atMs: number;
  readonly count: number;
  /** These are the step's states, each with its share of the step. The last one outlasts it. */
  readonly states: readonly (readonly [state: string, share: number])[];
}

/** This is one reading. */
export interface Report {
  readonly atMs: number;
  readonly state: string;
}

/** These are a few readings in a row, the oldest first. */
export interface Samples {
  /** They came just before the period. */
  readonly earlier: readonly Report[];
  /** They are the period's last. A step that holds several states does not tell whether any was repeated. */
  readonly latest: readonly Report[];
}

export interface Stretch extends Period {
  readonly state: string;
}

/** Of a truth value the mean tells the shares. Of any other, only the lowest, the highest and the last are known. */
export function statesIn(values: { low?: string; high?: string; last: string; mean?: number }): StateBin['states'] {
  const { low, high, last, mean = 0 } = values;
  if (low === undefined || high === undefined) {
    const share = last === 'true' ? mean : 1 - mean;
    const own = [last, share] as const;
    return share < 1 ? [[String(last !== 'true'), 1 - share], own] : [own];
  }
  const states = [...new Set([low, high].filter((state) => state !== last)), last];
  return states.map((state) => [state, 1 / states.length]);
}

/** Some devices repeat their state, and their silence is a gap. Others report only changes, and their state holds. */
export function repeatsItself(bins: readonly StateBin[]): boolean {
  const repeats = bins.map(({ count, states }, index) => {
    const isAsBefore = states[0]?.[0] === bins[index - 1]?.states.at(-1)?.[0];
    return states.length > 1 ? 0 : count - 1 + Number(isAsBefore);
  });
  return sum(repeats) > sum(bins.map(({ count }) => count)) / 4 && sum(repeats) > 2;
}

const asBins = (reports: readonly Report[]): StateBin[] =>
  reports.map(({ atMs, state }) => ({ atMs, count: 1, states: [[state, 1]] }));

export function stretchesOf(
  steps: readonly StateBin[],
  stepMs: number,
  period: Period,
  { earlier, latest }: Samples,
): Stretch[] {
  const bins = [...asBins(earlier), ...steps];
  const repeats = [bins, asBins(earlier), asBins(latest)].some(repeatsItself);
  const gaps = gapsIn(bins, stepMs);
  const stretches: Stretch[] = [];
  const add = (state: string, startMs: number, endMs: number) => {
    const fromMs = Math.max(startMs, period.fromMs);
    const toMs = Math.min(endMs, period.toMs);
    const last = stretches.at(-1);
    if (last?.state === state && last.toMs >= fromMs) stretches[stretches.length - 1] = { ...last, toMs };
    else if (fromMs < toMs) stretches.push({ state, fromMs, toMs });
  };
  for (const [index, { atMs, states }] of bins.entries()) {
    const nextMs = bins[index + 1]?.atMs ?? period.toMs;
    const isCut = repeats && (gaps[index + 1] ?? nextMs - atMs > patienceMsOf(bins, stepMs));
    if (isCut && index < earlier.length) continue;
    // The newest step is not over yet.
    const lengthMs = Math.min(stepMs, period.toMs - atMs);
    let fromMs = atMs;
    for (const [place, [state, share]] of states.entries()) {
      const toMs = place < states.length - 1 ? fromMs + share * lengthMs : isCut ? atMs + stepMs : nextMs;
      add(state, fromMs, toMs);
      fromMs = toMs;
    }
  }
  return stretches;
}
