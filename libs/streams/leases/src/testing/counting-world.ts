import { deviceRecord } from './memory-log.js';
import { Simulation } from './simulation.js';

/** Notes each event in its state, in place, before `check` may throw. */
export function worldWith(check, { layout = [[0]], position, batches, ...more } = {}) {
  const processor = {
    open: ({ state }) => state.has('seen') || state.set('seen', []),
    async processEvents(context, events) {
      for (const event of events) {
        context.state.get('seen').push(event.offset);
        context.sendCommand(event.deviceId, String(event.offset));
        await check(event, context);
      }
    },
    ...more,
  };
  const world = new Simulation(processor, { batches });
  world.store.addGroup(layout, position);
  world.startWorker();
  const [task] = world.store.tasks;
  return Object.assign(world, {
    task,
    send: (deviceId, body = {}, partition = 0) =>
      world.log.append(partition, deviceRecord(deviceId ?? 'none', body, deviceId ? {} : { key: null })),
    result: () => ({
      seen: JSON.parse(task.state.get('seen').subarray(1)),
      commands: world.store.commands.map(({ body }) => Number(body)),
      dead: world.store.deadLetters.map(({ record }) => record.offset),
    }),
  });
}

export const throwIf = (condition, more) => {
  if (condition) throw Object.assign(new Error('it broke'), more);
};
export const processed = (offsets, dead = []) => ({ seen: offsets, commands: offsets, dead });
