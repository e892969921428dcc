import { assertWellFormed, modulesFolderOf, readHubFile } from '#clients/files';
import { DataFolder, Hub, LocalStack, startDetached, type StackOptions } from '#clients/local-stack';
import { DEMO_DASHBOARD, setUpDemo } from '#clients/simulator';
import type { HubClient } from '#core/api';
import { pause, shellWord } from '#core/base';
import { OWNER_POLICY } from '#core/credentials';
import { applyFile } from './apply/apply.js';
import type { Run } from './cli-command.js';
import { runDemo } from './commands/simulate.js';
import { untilInterrupted } from './interrupts.js';
import { fields, say } from './output.js';

export interface UpOptions {
  readonly detach?: boolean;
  readonly demo?: boolean;
  readonly apply?: string;
  readonly secrets?: string;
  readonly portOffset: number;
  readonly scale?: StackOptions['scale'];
}

export async function up({ options, settings: given, data }: Run<UpOptions>): Promise<void> {
  const { demo, portOffset, scale = {} } = options;
  const file = options.apply === undefined ? undefined : await readHubFile(options.apply, options.secrets);
  if (file) assertWellFormed(file);
  const settings = { ...given, processorsDir: given.processorsDir ?? (file && modulesFolderOf(file)) };
  const signal = untilInterrupted();
  const stack = new LocalStack({ settings, portOffset, scale, say, signal });
  try {
    say(`Starting Tidegate on ${stack.folder.root}`);
    await stack.start(async (access) => {
      if (demo) await setUpDemo(Hub.local(access));
      if (file) await applyFile(Hub.local(access), file, {});
    });
    say(welcome(stack, data));
    // The parent that `--detach` left waiting can go now. It prints the link, which belongs in no log.
    if (process.connected) process.disconnect();
    else say(`${await consoleLink(Hub.local(stack.access), demo ? DEMO_DASHBOARD : undefined)}\n`);
    await (demo ? runDemo(Hub.local(stack.access), signal) : pause(Infinity, signal));
    say('Stopping Tidegate.');
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    await stack.stop();
  }
}

export async function consoleLink(hub: HubClient, dashboard?: string): Promise<string> {
  const { url: home, seconds } = await hub.call('POST /api/session/links');
  const url = Object.assign(new URL(home), dashboard && { pathname: `/console/dashboards/${dashboard}` }).href;
  return `Open the console. The link works once, for ${seconds / 60} minutes, and \`tidegate console\` prints another:\n  ${url}`;
}

function welcome(
  { access: { apiUrl, host, ports, caFile }, folder, processorsDir }: LocalStack,
  data: string | undefined,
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

/** Runs the same command in the background. */
export async function upDetached({ options, settings }: Run<UpOptions>): Promise<void> {
  const args = process.argv.slice(1).filter((word) => word !== '--detach');
  const started = await startDetached(new DataFolder(settings.data), args);
  if (!started) return void (process.exitCode = 1);
  say(`${await consoleLink(Hub.local(started.access), options.demo ? DEMO_DASHBOARD : undefined)}\n`);
  say(`It runs in the background, and logs to ${started.logFile}.`);
}
