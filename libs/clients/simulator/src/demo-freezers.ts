// The demo's freezers are made up, so that its dashboard has a past from the first minute.
import type { HubClient } from '#core/api';
import { DAY_MS, pause } from '#core/base';

const MINUTE_MS = 60_000;
const READ_EVERY_MS = 5 * MINUTE_MS;
const LOOK_EVERY_MS = 10_000;
const WEEK_MS = 7 * DAY_MS;

const FREEZERS = [
  { name: 'freezer-1', usual: -18, cycleMinutes: 95, defrostHour: 3 },
  { name: 'freezer-2', usual: -22, cycleMinutes: 130, defrostHour: 11, failsWeekly: true },
  { name: 'freezer-3', usual: -26, cycleMinutes: 75, defrostHour: 19 },
];

export const FREEZER_READINGS = {
  name: 'DemoFreezers',
  description: 'Three simulated freezers.',
  folder: 'Demo',
  retentionDays: 1,
  dataSet: { retentionDays: 30 },
  properties: [
    { name: 'Freezer', dataType: 'String', indexed: true },
    { name: 'At', dataType: 'DateTime', indexed: true },
    { name: 'Temp', dataType: 'Decimal' },
    { name: 'Compressor', dataType: 'String' },
  ],
};

/** It rises to 1 while the compressor stands, and then falls quickly. */
const warming = (minutes: number, standing: number) =>
  minutes < standing ? minutes / standing : Math.exp((standing - minutes) / 20);

/** A reading follows from its time alone, so one that is posted again changes nothing. */
function readingOf({ name, usual, cycleMinutes, defrostHour, failsWeekly }: (typeof FREEZERS)[number], atMs: number) {
  const minutes = atMs / MINUTE_MS;
  const phase = (minutes % cycleMinutes) / cycleMinutes;
  const sinceDefrost = (minutes - 60 * defrostHour) % (DAY_MS / MINUTE_MS);
  const sinceFault = failsWeekly ? ((atMs - 30 * 60 * MINUTE_MS) % WEEK_MS) / MINUTE_MS : Infinity;
  const daily = 0.5 * Math.sin((2 * Math.PI * atMs) / DAY_MS + usual);
  const cycle = 3 * Math.abs(phase - 0.5) - 0.75;
  const temp = usual + daily + cycle + 2 * warming(sinceDefrost, 30) + 18 * warming(sinceFault, 120);
  const state = sinceFault < 120 ? 'fault' : sinceDefrost < 30 ? 'defrost' : phase < 0.5 ? 'running' : 'idle';
  return { Freezer: name, At: new Date(atMs), Temp: Number(temp.toFixed(1)), Compressor: state };
}

/** Posts the last week, and then each reading as it falls due. */
export async function runDemoFreezers(hub: HubClient, signal: AbortSignal): Promise<void> {
  let postedMs = 0;
  while (!signal.aborted) {
    const newestMs = Date.now() - (Date.now() % READ_EVERY_MS);
    const length = Math.min(WEEK_MS, newestMs - postedMs) / READ_EVERY_MS;
    const timesMs = Array.from({ length }, (_, index) => newestMs - index * READ_EVERY_MS).reverse();
    const body = timesMs.flatMap((atMs) => FREEZERS.map((freezer) => readingOf(freezer, atMs)));
    try {
      if (length > 0) await hub.call('POST /api/events/:name', { name: FREEZER_READINGS.name, body, signal });
      postedMs = newestMs;
    } catch {
      // The simulated device reports an outage.
    }
    await pause(LOOK_EVERY_MS, signal);
  }
}
