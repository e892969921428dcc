import type { Processor } from 'tidegate';

/** Tells a device how many hot readings it has sent. */
export default {
  processEvents(context, events) {
    for (const event of events) {
      if (event.json().Data > (context.settings.above ?? 30)) {
        const count = (context.state.get(event.deviceId) ?? 0) + 1;
        context.state.set(event.deviceId, count);
        context.sendCommand(event.deviceId, `HOT ${count}`, { key: 'hot' });
      }
    }
  },
} satisfies Processor;
