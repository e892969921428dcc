// Readings go through past hours, a few seconds to each, so that the hub stores summaries and must then redo them.
// No hour is written to for ever, since each write would mend what a fault had done to its summary.
import { DAY_MS } from '#core/base';

export const HISTORY_EVENTS_A_SECOND = 100;

const START_MS = Date.UTC(2020, 0);
const HOUR_MS = DAY_MS / 24;
const EVENTS_AN_HOUR = 300;
/** The hub redoes a whole hour if many of its series have changed, and else only those. This load has both. */
const SENSORS = 111;
const HOURS_BACK = { late: 3, replacement: 6 };

function keyOf(n: number): { Sensor: string; At: string } {
  const hour = Math.floor(n / EVENTS_AN_HOUR);
  const place = n % EVENTS_AN_HOUR;
  const at = (inHour: number, slot: number) => ({
    Sensor: `sensor-${slot % SENSORS}`,
    At: new Date(START_MS + inHour * HOUR_MS + slot * (HOUR_MS / EVENTS_AN_HOUR)).toISOString(),
  });
  if (place % 10 === 8) return at(hour - HOURS_BACK.late, place);
  if (place % 10 === 9) return at(hour - HOURS_BACK.replacement, place - 2);
  return at(hour, place);
}

export const historyEventOf = (n: number): object => ({
  ...keyOf(n),
  N: n,
  Value: n % 13 === 0 ? null : ((n * 7919) % 1000) - 500,
});
