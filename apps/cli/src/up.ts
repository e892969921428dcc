import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';

import { DataFolder, LocalStack, openLog, readRunningStack, type StackOptions } from '#clients/local-stack';
import { pause } from '#core/base';
import { OWNER_POLICY } from '#core/credentials';
import { applyFile } from './apply/apply.js';
import { assertWellFormed, modulesFolderOf } from './apply/before-start.js';
import { readHubFile } from './apply/read.js';
import { consoleLink } from './console-link.js';
import { settingsFor, type CommonOptions } from './define.js';
import { runDemo, setUpDemo } from './demo/demo.js';
import { HubClient } from './hub-client.js';
import { aborted, untilInterrupted } from './interrupts.js';
import { fields, say, shellWord } from './output.js';

export interface UpOptions extends CommonOptions {
  readonly demo?: boolean;
  readonly apply?: string;
  readonly secrets?: string;
  readonly portOffset: number;
  readonly scale?: StackOptions['scale'];
}

export async function up(options: UpOptions): Promise<void> {
  const { demo, portOffset, scale = {} } = options;
  const file = options.apply === undefined ? undefined : await readHubFile(options.apply, options.secrets);
  if (file) assertWellFormed(file);
  const given = settingsFor(options);
  const settings = { ...given, processorsDir: given.processorsDir ?? (file && modulesFolderOf(file)) };
  const signal = untilInterrupted();
  const stack = new LocalStack({ settings, portOffset, scale, say, signal });
  try {
    say(`Starting Tidegate on ${stack.folder.root}`);
    await stack.start(async (access) => {
      if (demo) await setUpDemo(HubClient.local(access));
      if (file) await applyFile(HubClient.local(access), file, {});
    });
    say(welcome(stack, options));
    // The parent that `--detach` left waiting can go now. It prints the link, which belongs in no log.
    if (process.connected) process.disconnect();
    else say(`${await consoleLink(HubClient.local(stack.access))}\n`);
    await (demo ? runDemo(HubClient.local(stack.access), signal) : aborted(signal));
    say('Stopping Tidegate.');
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    await stack.stop();
  }
}

function welcome(
  { access: { apiUrl, host, ports, caFile }, folder, processorsDir }: LocalStack,
  { data }: UpOptions,
): string {
  const tidegate = (words: string) =>
    `  npx tidegate ${words}${data === undefined ? '' : ` --data ${shellWord(folder.root)}`}`;
  return [
    `\nTidegate is ready, after ${process.uptime().toFixed(1)} s.`,
    fields({
      Devices: `mqtts://${host}:${ports.mqtts}`,
      CA: caFile,
      API: `${apiUrl}/api/docs (sign in with the name and key from \`tidegate policy show ${OWNER_POLICY}\`)`,
      Processors: processorsDir,
    }),
    '\nNext, in another terminal:',
    tidegate('device create my-device'),
    tidegate('tail'),
    tidegate('down'),
    '',
  ].join('\n');
}

/** Runs the same command in the background, and passes on its output until it is ready or has failed. */
export async function upDetached(options: UpOptions): Promise<void> {
  const folder = new DataFolder(settingsFor(options).data);
  folder.create();
  const logFile = folder.path('logs', 'up.log');
  const log = openLog(logFile);
  let shown = statSync(logFile).size;
  const args = process.argv.slice(1).filter((word) => word !== '--detach');
  const child = spawn(process.execPath, args, { detached: true, stdio: ['ignore', log, log, 'ipc'] });
  // Ctrl-C calls the start off. A pipe that closes, as after `| head`, does not.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => child.connected && child.kill());
  process.stdout.on('error', () => {});

  const exited = once(child, 'exit');
  for (let waiting = true; waiting; await pause(100)) {
    waiting = child.connected;
    const output = readFileSync(logFile);
    process.stdout.write(output.subarray(shown));
    shown = output.length;
  }
  const running = readRunningStack(folder);
  if (running && running.pid === child.pid) {
    child.unref();
    say(`${await consoleLink(HubClient.local(running.access))}\n`);
    say(`It runs in the background, and logs to ${logFile}.`);
  } else {
    await exited;
    process.exitCode = 1;
  }
}
