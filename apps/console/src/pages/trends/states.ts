import { sum } from '#core/base';
import { gapsIn, patienceMsOf } from './gaps';
import type { Period } from './range';

export interface StateBin {
  readonly atMs: number;
  readonly count: number;
  /** These are the step's states, each with its share of the step. The last one outlasts it. */
  readonly states: readonly (readonly [state: string, share: number])[];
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

/** `earlier` is the state that was reported last before the period. */
export function stretchesOf(bins: readonly StateBin[], stepMs: number, period: Period, earlier?: string): Stretch[] {
  const repeats = repeatsItself(bins);
  const gaps = gapsIn(bins, stepMs);
  const stretches: Stretch[] = [];
  const add = (state: string, fromMs: number, endMs: number) => {
    const toMs = Math.min(endMs, period.toMs);
    const last = stretches.at(-1);
    if (last?.state === state && last.toMs >= fromMs) stretches[stretches.length - 1] = { ...last, toMs };
    else if (fromMs < toMs) stretches.push({ state, fromMs, toMs });
  };
  if (earlier !== undefined && !repeats) add(earlier, period.fromMs, bins[0]?.atMs ?? period.toMs);
  for (const [index, { atMs, states }] of bins.entries()) {
    const nextMs = bins[index + 1]?.atMs ?? period.toMs;
    const isCut = repeats && (gaps[index + 1] ?? nextMs - atMs > patienceMsOf(bins, stepMs));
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
