import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { pause } from '#core/base';
import type { DataFolder } from './data-folder.js';
import { openLog } from './logs.js';
import { readRunningStack } from './status.js';

/**
 * Runs Node with `args` in the background, and passes on its output until it has let go of this process or has ended.
 * There is no result if the start failed.
 */
export async function startDetached(folder: DataFolder, args: readonly string[]) {
  folder.create();
  const logFile = folder.path('logs', 'up.log');
  const log = openLog(logFile);
  let shown = statSync(logFile).size;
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
  if (!running || running.pid !== child.pid) return void (await exited);
  child.unref();
  return { access: running.access, logFile };
}
