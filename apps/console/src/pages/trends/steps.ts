import { DAY_MS, lastOf } from '#core/base';
import { HOUR_MS, type Period } from './range';

const STEPS_MS = [
  ...[1, 2, 5, 10, 15, 30].map((seconds) => seconds * 1000),
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * 60_000),
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR_MS),
  ...[1, 2, 7, 14, 28, 91, 364, 3640, 36_400].map((days) => days * DAY_MS),
];

/** OData's `bin` counts its periods from this Monday. */
const ORIGIN_MS = Date.parse('0001-01-01T00:00:00Z');

export const USUAL_POINTS = 500;

/** Gives the length of the periods that a trend is drawn in. Long trends take those that the summaries have. */
export function stepOf({ fromMs, toMs }: Period, points = USUAL_POINTS, leastMs = 0): number {
  const lengthMs = toMs - fromMs;
  const summaryMs = lengthMs >= 200 * DAY_MS ? DAY_MS : lengthMs >= 4 * DAY_MS ? HOUR_MS : 0;
  const wantedMs = Math.max(lengthMs / points, summaryMs, leastMs);
  return STEPS_MS.find((stepMs) => stepMs >= wantedMs) ?? lastOf(STEPS_MS);
}

/** Widens it to whole steps. The step that holds its end is included. */
export function inWholeSteps({ fromMs, toMs }: Period, stepMs: number): Period {
  const startOf = (ms: number) => ms - ((ms - ORIGIN_MS) % stepMs);
  return { fromMs: startOf(fromMs), toMs: startOf(toMs) + stepMs };
}

/** A chart of long steps changes little from one second to the next, and a costly one must leave the hub time for its work. */
export const refreshMsOf = ({ stepMs, tookMs }: { stepMs: number; tookMs: number }): number =>
  Math.max(stepMs < 60_000 ? 2000 : 5000, Math.min(60_000, 4 * tookMs));
