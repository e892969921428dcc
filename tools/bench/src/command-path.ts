import assert from 'node:assert/strict';
import { once, type EventEmitter } from 'node:events';
import { itemAt, pause } from '#core/base';
import { eventually, range, type Hub, type TestDevice } from '#testing';
import { register } from './fleet.js';
import { Publisher } from './load.js';
import { alternate, quantile, ratios, secondsFor, type Finding, type Options, type Sample } from './measure.js';

const OTHER_EVENTS_A_MS = 5;
const PROBES = 10;
/** Random, so that probes do not fall into step with the batches of the log. */
const MOST_PAUSE_MS = 6;
const PATIENCE_MS = 10_000;
const P99 = 'ms at p99';

/** It parses every event, as a rule must. */
const RULE = `export default {
  processEvents(context, events) {
    for (const event of events) {
      const { id, data } = event.json();
      if (data.value > 30) context.sendCommand(event.deviceId, id);
    }
  },
};`;

/** Keeps up the rate until the returned function is called, which fails unless it was met. */
function steadily(publishers: readonly Publisher[]): () => Promise<void> {
  const startMs = performance.now();
  let sent = 0;
  const timer = setInterval(() => {
    for (const due = (performance.now() - startMs) * OTHER_EVENTS_A_MS; sent < due; sent++)
      itemAt(publishers, sent % publishers.length).publish(1);
  }, 1);
  return async () => {
    clearInterval(timer);
    const behind = await secondsFor(() => Promise.all(publishers.map((publisher) => publisher.acknowledged())));
    assert.ok(behind < 1, `The hub was ${behind} s behind the other events.`);
  };
}

/** From a reading to the command that it causes, beside a reading's PUBACK. */
export async function measureCommand(hub: Hub, { runs, scale, events = 500 }: Options): Promise<Finding> {
  const group = await hub.addProcessor(RULE);
  const probes: TestDevice[] = [];
  while (probes.length < PROBES) probes.push(await (await hub.connectedDevice()).listen());
  const others = await Publisher.connectAll({ port: hub.status.ports.mqtt }, await register(hub, 100 * scale), 20);
  await eventually(async () => assert.ok((await hub.group(group)).partitions.every(({ owner }) => owner)));

  const caused: string[] = [];
  async function untilCommand(device: TestDevice): Promise<void> {
    const id = `${device.id} ${caused.length}`;
    caused.push(id);
    const arrived = once(device.client as unknown as EventEmitter, 'message', {
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    await Promise.all([arrived, device.send({ id, data: { value: 35 } })]);
    assert.equal(device.received.at(-1), id);
  }

  const timed = (probe: (device: TestDevice) => Promise<void>) => async (): Promise<Sample> => {
    const times: number[] = [];
    for (const index of range(events)) {
      await pause(Math.random() * MOST_PAUSE_MS);
      times.push(1000 * (await secondsFor(() => probe(itemAt(probes, index % PROBES)))));
    }
    return { [P99]: quantile(times, 0.99), 'ms at the median': quantile(times, 0.5) };
  };

  const of = 'Reading to command';
  const to = 'Reading to PUBACK';
  const stop = steadily(others);
  const figures = await alternate(
    { [of]: timed(untilCommand), [to]: timed((device) => device.send({ data: { value: 20 } })) },
    runs,
  ).finally(stop);
  await Promise.all(others.map((publisher) => publisher.close()));
  assert.deepEqual(probes.flatMap(({ received }) => received).sort(), caused.sort(), 'A command came twice.');
  return {
    title: `${events} readings, one at a time, under ${OTHER_EVENTS_A_MS * 1000} events a second from ${others.length} devices`,
    figures,
    outcomes: ratios(figures, { name: 'Command to PUBACK, p99', of, to, unit: P99, target: { atMost: 5 } }),
  };
}
