import assert from 'node:assert/strict';
import { itemAt, pause } from '#core/base';
import { eventually, type Hub } from '#testing';
import { register } from './fleet.js';
import { IdleFleet } from './idle-fleet.js';
import { figuresOf, limited, PEAK, secondsFor, type Finding, type Options } from './measure.js';
import { cpuSeconds, peakMb } from './usage.js';

const GATEWAY = 'device-gateway';
const IDLE_MS = 20_000;
const PATIENCE_SECONDS = 300;

/** What idle devices cost one gateway, and how soon they are back after it is killed. */
export async function measureDevices(hub: Hub, { scale, events: devices = 10_000 * scale }: Options): Promise<Finding> {
  const fleet = new IdleFleet(hub.status.ports.mqtts, await register(hub, devices));
  const untilConnected = (count: number) =>
    eventually(() => assert.equal(fleet.connected, count, `${fleet.connected} are connected.`), PATIENCE_SECONDS);
  const allConnected = async () => {
    await untilConnected(devices);
    await eventually(async () =>
      assert.deepEqual(await hub.get('/statistics/service'), { connectedDeviceCount: devices }),
    );
  };
  try {
    const connecting = await secondsFor(allConnected);
    console.error(`${devices} connected with ${fleet.failedTries} failed tries`);
    await pause(IDLE_MS);
    assert.equal(fleet.connected, devices, 'Idle devices were cut off.');
    const first = figuresOf('Connecting', [{ s: connecting, [PEAK]: peakMb(hub.pids(GATEWAY)) }]);

    const returning = await secondsFor(async () => {
      process.kill(itemAt(hub.pids(GATEWAY), 0), 'SIGKILL');
      await eventually(() => assert.ok(fleet.connected < devices));
      await allConnected();
    });
    const pids = (await hub.ready()).pids(GATEWAY);
    const of = 'Coming back after a kill';
    const figures = [
      ...first,
      ...figuresOf(of, [{ s: returning, 's of CPU': cpuSeconds(pids), [PEAK]: peakMb(pids) }]),
    ];
    return {
      title: `${devices} idle devices over TLS on one gateway`,
      figures,
      outcomes: [
        limited(figures, { name: 'Until idle devices are back', of, unit: 's', sign: ' s', atMost: 15 * scale }),
        limited(figures, { name: "Their gateway's memory", of, unit: PEAK, sign: ' MB', atMost: 1000 * scale }),
      ],
    };
  } finally {
    fleet.close();
  }
}
