// The `average` rule as a user would write it. The benchmark copies this file into the hub's folder of processors.
import type { Processor } from '#clients/sdk';

interface Sensed {
  readonly data: { readonly temperature: number };
}

/** A device's readings, summed for each second of arrival. */
type Seconds = { second: number; count: number; sum: number }[];

export default {
  processEvents(context, events) {
    for (const event of events) {
      const device = String(event.deviceId);
      const second = Math.floor(event.enqueuedTime.getTime() / 1000);
      let recent = context.state.get<Seconds>(device) ?? [];
      let latest = recent.at(-1);
      if (latest?.second !== second) {
        latest = { second, count: 0, sum: 0 };
        recent = [...recent.filter((each) => each.second > second - 10), latest];
        context.state.set(device, recent);
      }
      const body = event.json<Sensed | Sensed[]>();
      for (const { data } of Array.isArray(body) ? body : [body]) {
        latest.count++;
        latest.sum += data.temperature;
      }
      const count = recent.reduce((total, each) => total + each.count, 0);
      const mean = recent.reduce((total, each) => total + each.sum, 0) / count;
      if (count >= 8 && mean > 24)
        context.sendCommand(device, 'SWITCH-ON', { minGapSeconds: 60, ttlSeconds: context.settings.ttlSeconds });
    }
  },
} satisfies Processor<{ ttlSeconds?: number }>;
