import type { Command } from 'commander';
import { hubFor, verb, type CommonOptions } from '../define.js';
import { DEMO_DEVICE, runDemo, setUpDemo } from '../demo/demo.js';
import { untilInterrupted } from '../interrupts.js';
import { numberFrom } from '../option-values.js';
import type { Behaviour } from '../simulator/device.js';
import { simulateFleet } from '../simulator/fleet.js';
import { simulateOne } from '../simulator/single.js';

export function addSimulateCommands(program: Command): void {
  verb(
    program,
    'simulate [device]',
    `Send readings as a device (default: ${DEMO_DEVICE}), which is created if need be`,
    'simulate --devices 100 --rate 5',
  )
    .option('--devices <n>', 'simulate a fleet, named DEVICE-1 and so on (default: sim-1)', numberFrom(1, 100_000))
    .option('--rate <r>', 'readings a second from each device', numberFrom(0.001, 10_000, 'number'), 1)
    .option('--climb', 'let the reading rise by itself until SWITCH-ON comes')
    .action((device: string | undefined, options: CommonOptions & Behaviour & { devices?: number }) =>
      options.devices === undefined
        ? simulateOne(hubFor(options), device ?? DEMO_DEVICE, options, untilInterrupted())
        : simulateFleet(hubFor(options), device ?? 'sim', options.devices, options, untilInterrupted()),
    );

  verb(program, 'demo', 'Run the demo of `up --demo` on a hub that is running', 'demo').action(
    async (options: CommonOptions) => {
      const hub = hubFor(options);
      await setUpDemo(hub);
      await runDemo(hub, untilInterrupted());
    },
  );
}
