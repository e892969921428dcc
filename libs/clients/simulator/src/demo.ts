import { DEMO_REPORTS, demoPipeline } from './pipeline.js';
import { ignoring, type HubClient } from '../hub-client.js';
import { say } from '../output.js';
import { simulateOne } from '../simulator/single.js';
import { ensureDevice } from '../simulator/device.js';

export const DEMO_DEVICE = 'dev1';

const READINGS = {
  name: 'DemoReadings',
  folder: 'Demo',
  dataSet: { retentionDays: 7 },
  timeProperty: 'Date',
  feeds: [{ stream: 'telemetry', devices: [DEMO_DEVICE], deviceIdProperty: 'DeviceId' }],
  properties: [
    { name: 'DeviceId', dataType: 'String' },
    { name: 'Index', dataType: 'Long' },
    { name: 'Data', dataType: 'Decimal' },
    { name: 'Date', dataType: 'DateTime' },
  ],
};

/** Leaves alone whatever is there from an earlier run. */
export async function setUpDemo(hub: HubClient): Promise<void> {
  const create = (path: string, body: object) => hub.call('POST', path, { body }).catch(ignoring('exists'));
  await ensureDevice(hub, DEMO_DEVICE);
  await create('/api/policies', { name: 'service', permissions: ['ServiceConnect'] });
  for (const name of ['logging', 'average']) {
    await create('/api/processors', { name, module: name, settings: { devices: [DEMO_DEVICE] } });
  }
  await create('/api/definitions', READINGS);
  for (const job of demoPipeline(DEMO_DEVICE)) {
    await create('/api/streams', { name: job.name, partitions: 1, retentionDays: 1 });
    await create('/api/jobs', job);
  }
}

export function runDemo(hub: HubClient, signal: AbortSignal): Promise<void> {
  say(
    `${DEMO_DEVICE} is warming up. Once its mean over 10 s is above 24, the processor "average" switches on its fan.`,
  );
  say(`Its readings fill a data set: see \`tidegate dataset query ${READINGS.name}\`.`);
  say(`Two jobs turn them into CloudEvents, and those into reports: see \`tidegate tail ${DEMO_REPORTS}\`.`);
  return simulateOne(hub, DEMO_DEVICE, { rate: 1, climb: true }, signal);
}
