import { DAY_MS } from '#core/base';

export interface Bounds {
  readonly fromMs: number;
  readonly untilMs: number;
}

export const ALL_TIME: Bounds = { fromMs: -Infinity, untilMs: Infinity };

const WIDTH_DAYS = [1, 7, 28, 364];
const USUAL_WIDTH_DAYS = 28;
/** A width serves so many partitions on each side of the present, so that wrong clocks cannot make endlessly many. */
const REACH = 60;
const MONDAY_MS = 4 * DAY_MS;

/** Rows go a partition at a time, so one spans at most this share of their retention, or else a day. */
export const WIDTH_SHARE = 1 / 7;

export const holds = ({ fromMs, untilMs }: Bounds, timeMs: number): boolean => timeMs >= fromMs && timeMs < untilMs;

/** Gives the bounds of a new partition for a time that none of the others holds. Each is a midnight in UTC, or endless. */
export function newBounds(
  timeMs: number,
  others: readonly Bounds[],
  nowMs: number,
  retentionDays: number | null,
): Bounds {
  const mostDays = Math.min(USUAL_WIDTH_DAYS, (retentionDays ?? Infinity) * WIDTH_SHARE);
  const narrowest = Math.max(
    0,
    WIDTH_DAYS.findLastIndex((days) => days <= mostDays),
  );
  const taken = [...others];
  let bounds = ALL_TIME;
  for (const days of WIDTH_DAYS.slice(narrowest)) {
    const widthMs = days * DAY_MS;
    const startOf = (ms: number) => Math.floor((ms - MONDAY_MS) / widthMs) * widthMs + MONDAY_MS;
    const reach = { fromMs: startOf(nowMs) - REACH * widthMs, untilMs: startOf(nowMs) + REACH * widthMs };
    if (holds(reach, timeMs)) {
      bounds = { fromMs: startOf(timeMs), untilMs: startOf(timeMs) + widthMs };
      break;
    }
    // A wide partition leaves the times near the present to narrow ones.
    taken.push(reach);
  }
  return {
    fromMs: Math.max(bounds.fromMs, ...taken.map(({ untilMs }) => untilMs).filter((ms) => ms <= timeMs)),
    untilMs: Math.min(bounds.untilMs, ...taken.map(({ fromMs }) => fromMs).filter((ms) => ms > timeMs)),
  };
}
