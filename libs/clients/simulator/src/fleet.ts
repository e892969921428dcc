import type { Hub } from '#clients/local-stack';
import { pause, plainText } from '#core/base';
import { ensureDevice, SimulatedDevice, type Behaviour } from './device.js';

const JOINING_AT_ONCE = 8;

/** Runs `prefix-1` to `prefix-size`, and says a line a second. */
export async function simulateFleet(
  hub: Hub,
  prefix: string,
  size: number,
  behaviour: Behaviour,
  signal: AbortSignal,
  say: (line: string) => void,
): Promise<void> {
  const target = await hub.mqttTarget();
  const devices: SimulatedDevice[] = [];
  let stored = 0;
  let trouble: string | undefined;
  const report = setInterval(() => {
    const connected = devices.filter(({ isConnected }) => isConnected).length;
    say(
      `${connected} of ${size} connected, ${stored} readings stored in the last second${trouble ? ` (${trouble})` : ''}`,
    );
    stored = 0;
    trouble = undefined;
  }, 1000);

  const join = async (deviceId: string) => {
    const device = await SimulatedDevice.connect(await ensureDevice(hub, deviceId), target, behaviour, {
      onStored: () => stored++,
      onCommand: (command) => say(`${deviceId} received ${plainText(command)}`),
      onCommandsLeft: say,
      onTrouble: (what) => (trouble = `${deviceId}: ${what}`),
    });
    devices.push(device);
  };
  try {
    for (let joined = 0; joined < size && !signal.aborted; joined += JOINING_AT_ONCE) {
      const joining = Array.from({ length: Math.min(JOINING_AT_ONCE, size - joined) }, (_, index) =>
        join(`${prefix}-${joined + index + 1}`),
      );
      // All must have ended before one's failure stops the rest.
      await Promise.allSettled(joining);
      await Promise.all(joining);
    }
    await pause(Infinity, signal);
  } finally {
    clearInterval(report);
    await Promise.all(devices.map((device) => device.stop()));
  }
}
