import { groupBy } from '#core/base';
import { ALARM, type AlarmRow, type Evidence, type Reading } from './evidence.js';

/** Gives the alarms that a rule with this delay must raise on a device's log, once the log has ended. */
export function alarmsOf(logged: readonly Reading[], delayMs: number): Omit<AlarmRow, 'id' | 'rule'>[] {
  const excursions: { sinceMs: number; clearedMs: number | null; peak: number }[] = [];
  for (const { n, arrivalMs } of logged) {
    const last = excursions.at(-1);
    const open = last?.clearedMs === null ? last : undefined;
    const value = n % ALARM.cycle;
    if (value <= ALARM.limit) {
      if (open) open.clearedMs = arrivalMs;
    } else if (open) open.peak = Math.max(open.peak, value);
    else excursions.push({ sinceMs: arrivalMs, clearedMs: null, peak: value });
  }
  return excursions
    .map(({ sinceMs, ...rest }) => ({ raisedMs: sinceMs + delayMs, ...rest }))
    .filter(({ raisedMs, clearedMs }) => raisedMs <= (clearedMs ?? Infinity));
}

/** Gives the alarms whose channel was not told once of their raising, and then once of any clearing. */
export function mistoldAlarms({ devices, notices }: Evidence): object[] {
  const told = groupBy(notices, ({ id }) => id);
  const wanted = new Map(
    devices.flatMap(({ alarms }) =>
      alarms.map(({ id, clearedMs }) => [id, clearedMs === null ? 'raised' : 'raised,cleared']),
    ),
  );
  return [...new Set([...wanted.keys(), ...told.keys()])]
    .map((id) => ({
      id,
      wanted: wanted.get(id),
      got: told
        .get(id)
        ?.map(({ notice }) => notice)
        .join(),
    }))
    .filter(({ wanted, got }) => wanted !== got);
}
