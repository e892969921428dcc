import { emitKeypressEvents, type Key } from 'node:readline';
import type { Hub } from '#clients/local-stack';
import {
  DEMO_DEVICE,
  DEMO_INTRODUCTION,
  ensureDevice,
  followDemoAlarm,
  hasOnlyDemoCommands,
  runDemoFreezers,
  setUpDemo,
  SimulatedDevice,
  simulateFleet,
  type Behaviour,
  type SimulatedRoom,
} from '#clients/simulator';
import { pause, plainText, shellWord } from '#core/base';
import type { CliCommand, Run } from '../cli-command.js';
import { untilInterrupted } from '../interrupts.js';
import { numberFrom } from '../option-values.js';
import { say } from '../output.js';

export function addSimulateCommands(program: CliCommand): void {
  const about = `Send readings as a device (default: ${DEMO_DEVICE}), which is created if need be`;
  program
    .verb('simulate [device]', about, '--devices 100 --rate 5')
    .option('--devices <n>', 'simulate a fleet, named DEVICE-1 and so on (default: sim-1)', numberFrom(1, 100_000))
    .option('--rate <r>', 'readings a second from each device', numberFrom(0.001, 10_000, 'number'), 1)
    .option('--climb', 'let the reading rise by itself until SWITCH-ON comes')
    .option('--take-commands', 'take and complete the commands that wait for the real device')
    .run(({ hub, options }: Run<Behaviour & { devices?: number }>, device?: string) =>
      options.devices === undefined
        ? simulateOne(hub, device ?? DEMO_DEVICE, options, untilInterrupted())
        : simulateFleet(hub, device ?? 'sim', options.devices, options, untilInterrupted(), say),
    );

  program.verb('demo', 'Run the demo of `up --demo` on a hub that is running').run(async ({ hub }: Run) => {
    await setUpDemo(hub);
    await runDemo(hub, untilInterrupted());
  });
}

export async function runDemo(hub: Hub, signal: AbortSignal): Promise<void> {
  say(DEMO_INTRODUCTION);
  const takeCommands = await hasOnlyDemoCommands(hub);
  // These must end with the device, also if that fails to connect.
  const ended = new AbortController();
  void followDemoAlarm(hub, DEMO_DEVICE, say, ended.signal);
  void runDemoFreezers(hub, ended.signal);
  const behaviour = { rate: 1, climb: true, takeCommands, reportsFan: true };
  await simulateOne(hub, DEMO_DEVICE, behaviour, signal).finally(() => ended.abort());
}

async function simulateOne(hub: Hub, deviceId: string, behaviour: Behaviour, signal: AbortSignal): Promise<void> {
  const identity = await ensureDevice(hub, deviceId);
  if (identity.connectionState === 'Connected') {
    say(`${deviceId} is connected already. The newer connection wins, so the two will keep cutting each other off.`);
  }
  let trouble: string | undefined;
  const device = await SimulatedDevice.connect(identity, await hub.mqttTarget(), behaviour, {
    onStored(reading) {
      trouble = undefined;
      say(`sent ${reading}`);
    },
    onCommand: (command) => say(`received ${plainText(command)}`),
    onCommandsLeft: (notice) =>
      say(`${notice} To take them, run \`tidegate simulate ${shellWord(deviceId)} --take-commands\`.`),
    onTrouble: (what) => what !== trouble && say(`${deviceId}: ${(trouble = what)}. Trying again.`),
  });
  const releaseKeys = steer(device.room);
  await pause(Infinity, signal);
  releaseKeys();
  await device.stop();
}

function steer(room: SimulatedRoom): () => void {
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
