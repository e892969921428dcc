import type { HubEvent, ProcessorContext } from '#clients/sdk';
import { deviceIdOf, TELEMETRY } from '#core/events';
import { WARMING_SHARE, type Task } from './backlog.js';
import { RATE, type Sample } from './measure.js';
import rule from './rule.js';
import type { WorkloadHub } from './workload-hub.js';

/** The user's module on one thread, with a `Map` for its state. Only its own calls are timed, which parse the bodies. */
export async function runBareLoop(
  site: WorkloadHub,
  { readings, expected }: Task,
  isWarming: boolean,
): Promise<Sample> {
  const commanded = new Set<string>();
  const context = { state: new Map(), settings: {}, sendCommand: (device: string) => commanded.add(device) };
  let busyMs = 0;
  let messages = 0;
  for await (const records of site.recordsIn(TELEMETRY)) {
    const events = records.map((record) => {
      const { body, arrivalMs } = record;
      const json = (): unknown => JSON.parse(body.toString());
      return { deviceId: deviceIdOf(record), enqueuedTime: new Date(arrivalMs), json };
    });
    const startMs = performance.now();
    rule.processEvents(context as unknown as ProcessorContext<object>, events as HubEvent[]);
    busyMs += performance.now() - startMs;
    messages += records.length;
    if (isWarming && messages > readings.count * WARMING_SHARE) return {};
  }
  await expected.assertAre([Array.from(commanded, (device) => ({ device }))]);
  return { [RATE]: (readings.count * 1000) / busyMs };
}
