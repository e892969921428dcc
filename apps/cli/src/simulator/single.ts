import { emitKeypressEvents, type Key } from 'node:readline';
import { plainText } from '#core/base';
import type { HubClient } from '../hub-client.js';
import { aborted } from '../interrupts.js';
import { say } from '../output.js';
import { ensureDevice, SimulatedDevice, targetOf, type Behaviour } from './device.js';
import type { Room } from './room.js';

export async function simulateOne(
  hub: HubClient,
  deviceId: string,
  behaviour: Behaviour,
  signal: AbortSignal,
): Promise<void> {
  const identity = await ensureDevice(hub, deviceId);
  if (identity.connectionState === 'Connected') {
    say(`${deviceId} is connected already. The newer connection wins, so the two will keep cutting each other off.`);
  }
  let trouble: string | undefined;
  const device = await SimulatedDevice.connect(identity, await targetOf(hub), behaviour, {
    onStored(reading) {
      trouble = undefined;
      say(`sent ${reading}`);
    },
    onCommand: (command) => say(`received ${plainText(command)}`),
    onTrouble: (what) => what !== trouble && say(`${deviceId}: ${(trouble = what)}. Trying again.`),
  });
  const releaseKeys = steer(device.room);
  await aborted(signal);
  releaseKeys();
  await device.stop();
}

function steer(room: Room): () => void {
  const { stdin } = process;
  if (stdin.isTTY) {
    say('Press ↑ or ↓ to move the reading by 1, and Ctrl-C to stop.');
    stdin.setRawMode(true);
  }
  emitKeypressEvents(stdin);
  stdin.on('keypress', (_, { name, ctrl }: Key) => {
    if (name === 'up' || name === 'down') room.nudge(name === 'up' ? 1 : -1);
    // In raw mode the terminal no longer turns Ctrl-C into a signal.
    else if (ctrl && name === 'c') process.kill(process.pid, 'SIGINT');
  });
  // A terminal that has closed fails both the read and the reset.
  stdin.on('error', () => {});
  return () => {
    if (stdin.isTTY) stdin.setRawMode(false);
    stdin.destroy();
  };
}
