import { lastOf } from '#core/base';
import { normalTail, quantile, standardDeviation } from './statistics.js';

interface Options {
  /** It runs from 1 to 100. */
  readonly confidence: number;
  readonly historySize: number;
}

interface Verdict {
  readonly isAnomaly: boolean;
  readonly score: number;
}

/** Fewer events say too little about what is usual. */
const eventsNeeded = ({ historySize }: Options) => Math.max(2, Math.min(historySize, 10));
/** It is never 0, so that a confidence of 100 still reports what is beyond doubt. */
const significance = ({ confidence }: Options) => Math.max(1 - confidence / 100, 1e-9);

/** The score is a p-value: the tail beyond `value` of a Gaussian kernel density estimate of the history. */
export function spikeAndDip(
  history: readonly number[],
  value: number,
  options: Options & { readonly mode: 'spikes' | 'dips' | 'spikesanddips' },
): Verdict {
  if (history.length < eventsNeeded(options) || history.every((earlier) => earlier === value))
    return { isAnomaly: false, score: 1 };
  const width = bandwidth(history);
  let above = 0;
  let below = 0;
  for (const earlier of history) {
    const z = (value - earlier) / width || 0;
    const tail = normalTail(Math.abs(z));
    above += z < 0 ? 1 - tail : tail;
    below += z < 0 ? tail : 1 - tail;
  }
  const mass = { spikes: above, dips: below, spikesanddips: 2 * Math.min(above, below) }[options.mode];
  const score = Math.min(mass / history.length, 1);
  return { isAnomaly: score < significance(options), score };
}

/** This is Silverman's rule. The quartiles keep one earlier spike from hiding the next. */
function bandwidth(history: readonly number[]): number {
  const values = [...history];
  const betweenQuartiles = quantile(values, 0.75) - quantile(values, 0.25);
  return 0.9 * Math.min(standardDeviation(history), betweenQuartiles / 1.34 || Infinity) * history.length ** -0.2;
}

/**
 * The score is a power martingale over conformal p-values: the wealth of a gambler who bets that each value is
 * stranger than those before. It never falls below 1, so a long calm does not delay an alarm. `memo` is its logarithm.
 */
export function changePoint(
  history: readonly { readonly value: number; readonly memo: number }[],
  value: number,
  options: Options,
): Verdict & { readonly memo: number } {
  // By chance, wealth grows n-fold at most once in n events.
  const threshold = Math.log(options.historySize / significance(options));
  // What came before the last change no longer says what is usual.
  const current = history.slice(history.findLastIndex(({ memo }) => memo >= threshold) + 1);
  if (current.length < eventsNeeded(options)) return { isAnomaly: false, score: 1, memo: 0 };
  // The winning streak is left out, or a new level would soon vouch for itself.
  const calm = Math.max(current.findLastIndex(({ memo }) => memo === 0) + 1, Math.ceil(current.length / 2));
  const usual = current.slice(0, calm).map((event) => event.value);
  const memo = Math.max(0, lastOf(current).memo + Math.log(0.5 / Math.sqrt(conformalP(usual, value))));
  return { isAnomaly: memo >= threshold, score: Math.exp(memo), memo };
}

/** Gives the share of values that lie further from their median than `value`. A tie counts half. */
function conformalP(usual: readonly number[], value: number): number {
  const values = [...usual, value];
  const median = quantile(values, 0.5);
  const strangeness = Math.abs(value - median);
  let stranger = 0;
  for (const other of values) {
    const distance = Math.abs(other - median);
    stranger += distance > strangeness ? 1 : distance === strangeness ? 0.5 : 0;
  }
  return stranger / values.length;
}
