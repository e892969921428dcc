import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createSasToken, generateKey } from '#credentials';
import { pause } from '#pacing';
import { eventually, range, type Hub } from '#testing';
import { IdleFleet } from './idle-fleet.js';
import type { Login } from './load.js';
import { cpuSeconds, peakMemory, secondsFor, tenths, type Figures, type Sizes } from './measure.js';

const GATEWAY = 'device-gateway';
const SPARE_FILES = 500;
const IDLE_MS = 20_000;
const PATIENCE_SECONDS = 300;

/** What idle devices cost one gateway, and how soon they are back after it is killed. */
export async function measureDevices(hub: Hub, { devices = 10_000 }: Sizes): Promise<Figures> {
  assertEnoughFiles(devices + SPARE_FILES);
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
    console.error(`${devices} connected in ${tenths(connecting)} s, with ${fleet.failedTries} failed tries`);
    await pause(IDLE_MS);
    assert.equal(fleet.connected, devices, 'Idle devices were cut off.');
    const firstPeak = peakMemory(hub, GATEWAY)[GATEWAY] ?? null;

    console.error(`the gateway's peak is ${firstPeak} MB`);

    const returning = await secondsFor(async () => {
      process.kill(hub.pids(GATEWAY)[0]!, 'SIGKILL');
      await eventually(() => assert.ok(fleet.connected < devices));
      await allConnected();
    });
    const secondPeak = peakMemory(await hub.ready(), GATEWAY)[GATEWAY] ?? null;
    return {
      title: `${devices} idle devices over TLS on one gateway`,
      figures: {
        'Seconds until all are connected': { measured: tenths(connecting) },
        "The gateway's peak, in MB": { measured: firstPeak, atMost: 1000 },
        'Seconds from its kill until all are back': { measured: tenths(returning), atMost: 60 },
        "The new gateway's CPU seconds": { measured: cpuSeconds(hub, GATEWAY) },
        "The new gateway's peak, in MB": { measured: secondPeak, atMost: 1000 },
      },
    };
  } finally {
    fleet.close();
  }
}

/** Node raises its own limit to the hard one, and so do the hub's services. */
function assertEnoughFiles(needed: number): void {
  const limit = execFileSync('sh', ['-c', 'ulimit -Hn'], { encoding: 'utf8' }).trim();
  assert.ok(
    !(Number(limit) < needed),
    `A process may open ${limit} files, and this needs ${needed}. Raise \`ulimit -Hn\`, or lower --devices.`,
  );
}

async function register(hub: Hub, count: number): Promise<Login[]> {
  const [{ host }, key, ids] = [hub.status, generateKey(), range(count).map((index) => `idle-${index}`)];
  const authentication = { symmetricKey: { primaryKey: key } };
  for (let at = 0; at < count; at += 1000)
    await hub.post(
      '/devices',
      ids.slice(at, at + 1000).map((id) => ({ id, importMode: 'create', authentication })),
    );
  return ids.map((clientId) => ({
    clientId,
    username: `${host}/${clientId}/?api-version=2021-04-12`,
    password: createSasToken({ resource: `${host}/devices/${clientId}`, key, expiresAtMs: Date.now() + 3_600_000 }),
  }));
}
