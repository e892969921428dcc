import { writeFileSync } from 'node:fs';
import type { DataFolder } from '#clients/local-stack';
import { typed } from '#testing';
import { ALARM, TIMER, WINDOW_MS } from '../evidence.js';
import type { Api } from './api.js';

const TALLY = `export default {
  processEvents(context, events) {
    const { state, settings } = context;
    for (const event of events) {
      const { n } = event.json();
      const { count, digest } = state.get(event.deviceId) ?? { count: 0, digest: 0 };
      state.set(event.deviceId, { count: count + 1, digest: (digest * 31 + n + 1) % 1_000_000_007 });
      if ((count + 1) % settings.commandEvery === 0) context.sendCommand(event.deviceId, 'after ' + n);
    }
  },
};`;

const DELAYER = `export default {
  processEvents({ timers }, events) {
    for (const event of events) {
      const { n } = event.json();
      if (n % ${TIMER.every} === 0) timers.set(event.deviceId + ' ' + n, ${TIMER.seconds}, { cause: event });
    }
  },
  processTimer: ({ state }, { key }) => state.set(key, (state.get(key) ?? 0) + 1),
};`;

const LAGGARD = `export default {
  processEvents: ({ state }, events) => state.set('processed', (state.get('processed') ?? 0) + events.length),
};`;

/** Its rows pass through the outbox into a data set with no key, where a repeat would show. */
const windowsInto = (definition: string) => `
  SELECT IoTHub.ConnectionDeviceId AS Device, System.Timestamp() AS Until, COUNT(*) AS Events, SUM(n) AS Total
  INTO ${definition} FROM telemetry GROUP BY IoTHub.ConnectionDeviceId, TumblingWindow(millisecond, ${WINDOW_MS})`;

const TOTALS = ['Device String', 'Until DateTime', 'Events Integer', 'Total Long'];
const DEFINITIONS = {
  Keyed: ['Slot Integer indexed', 'N Integer'],
  Retried: ['N Integer'],
  History: ['Sensor String indexed', 'At DateTime indexed', 'N Integer', 'Value Integer'],
  Totals: TOTALS,
  SharedTotals: TOTALS,
};

/** The stream that retention cuts short, which the processor `laggard` reads. */
export const BRIEF = { name: 'brief', partitions: 1, retentionDays: 1 };

/** What runs on the hub while the faults do. */
export async function createPipeline(
  api: Api,
  folder: DataFolder,
  commandEvery: number,
  channelUrl: string,
): Promise<void> {
  const post = (route: string, body: object) => api.call('POST', `/api/${route}`, body);
  const addProcessor = (name: string, source: string, more: object) => {
    writeFileSync(folder.path('processors', `${name}.mjs`), source);
    return post('processors', { name, module: `${name}.mjs`, ...more });
  };
  for (const [name, properties] of Object.entries(DEFINITIONS))
    await post('definitions', { name, dataSet: {}, properties: properties.map((words) => typed(words)) });
  await post('streams', BRIEF);
  await addProcessor('laggard', LAGGARD, { stream: BRIEF.name });
  await addProcessor('tally', TALLY, { settings: { commandEvery } });
  await addProcessor('delayer', DELAYER, {});
  await post('jobs', { name: 'windows', query: windowsInto('Totals') });
  // Ids in any letter case may span partitions, so this one is one task, which shares each backlog.
  await post('jobs', { name: 'shared', query: windowsInto('SharedTotals'), ignoreCase: true });
  await post('channels', { name: 'receiver', webhook: { url: channelUrl }, hubAlarms: false });
  const when = `n % ${ALARM.cycle} > ${ALARM.limit}`;
  for (const [name, delayMs] of Object.entries(ALARM.delaysMs))
    await post('alarm-rules', { name, when, forSeconds: delayMs / 1000, notify: ['receiver'] });
}
