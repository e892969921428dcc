import { ALARM_RULE, DASHBOARD, DEFINITION, ignoring, JOB, POLICY, PROCESSOR, STREAM, type HubClient } from '#core/api';
import { DEMO_ALARM, demoAlarmRule, FIRST_LIMIT, setLimit } from './demo-alarm.js';
import { DEMO_DASHBOARD, demoDashboard } from './demo-dashboard.js';
import { FREEZER_READINGS } from './demo-freezers.js';
import { DEMO_REPORTS, demoPipeline } from './demo-pipeline.js';
import { ensureDevice } from './device.js';

export const DEMO_DEVICE = 'dev1';

const RULE = 'average';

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

/** Leaves alone whatever is there from an earlier run, except the limit of its alarm. */
export async function setUpDemo(hub: HubClient): Promise<void> {
  const create = (
    kind:
      | typeof POLICY
      | typeof PROCESSOR
      | typeof DEFINITION
      | typeof STREAM
      | typeof JOB
      | typeof ALARM_RULE
      | typeof DASHBOARD,
    body: object,
  ) => hub.call(`POST ${kind.path}`, { body }).catch(ignoring('exists'));
  await ensureDevice(hub, DEMO_DEVICE);
  await create(POLICY, { name: 'service', permissions: ['ServiceConnect'] });
  for (const name of ['logging', RULE]) {
    await create(PROCESSOR, { name, module: name, settings: { devices: [DEMO_DEVICE] } });
  }
  await create(DEFINITION, READINGS);
  await create(DEFINITION, FREEZER_READINGS);
  await create(DASHBOARD, demoDashboard(DEMO_DEVICE, `${READINGS.name}.Data`));
  await setLimit(hub, DEMO_DEVICE, FIRST_LIMIT);
  await create(ALARM_RULE, demoAlarmRule(DEMO_DEVICE));
  for (const job of demoPipeline(DEMO_DEVICE)) {
    await create(STREAM, { name: job.name, partitions: 1, retentionDays: 1 });
    await create(JOB, job);
  }
}

/** The demo's rule may have left a command from the run before. Any other is meant for a real device. */
export async function hasOnlyDemoCommands(hub: HubClient): Promise<boolean> {
  const commands = await hub.call('GET /api/devices/:id/commands', { id: DEMO_DEVICE, query: { limit: 10_000 } });
  return commands.every(({ settledAt, consumerGroup }) => settledAt !== null || consumerGroup === RULE);
}

export const DEMO_INTRODUCTION = `${DEMO_DEVICE} is warming up. Once its mean over 10 s is above 24, the processor "${RULE}" switches on its fan.
The alarm rule "${DEMO_ALARM}" raises an alarm while it is above ${FIRST_LIMIT}, which clears when the fan has cooled it.
Its readings fill a data set: see \`tidegate dataset query ${READINGS.name}\`.
A dashboard shows them beside a week of three freezers: see \`tidegate dashboard open ${DEMO_DASHBOARD}\`.
Two jobs turn the readings into CloudEvents, and those into reports: see \`tidegate tail ${DEMO_REPORTS}\`.`;
