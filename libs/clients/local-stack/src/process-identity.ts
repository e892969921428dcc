import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { pause } from '#core/base';

/** Process ids are used again, so a recorded one is trusted only together with its start time. */
export interface ProcessIdentity {
  readonly pid: number;
  readonly started: string | undefined;
}

function startOf(pid: number): string | undefined {
  if (process.platform !== 'linux') {
    // The time must read the same from every terminal.
    const env = { ...process.env, LC_ALL: 'C', TZ: 'UTC' };
    const { stdout } = spawnSync('ps', ['-o', 'lstart=', '-p', String(pid)], { encoding: 'utf8', env });
    return stdout.trim() || undefined;
  }
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const [state, ...fields] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
    const threads = fields[16];
    const startTicks = fields[18];
    // A killed process holds its ports and locks until its last thread has gone.
    return state === 'Z' && Number(threads) <= 1 ? undefined : `${boot}/${startTicks}`;
  } catch {
    return undefined;
  }
}

export const identify = (pid: number): ProcessIdentity => ({ pid, started: startOf(pid) });

export const isRunning = ({ pid, started }: ProcessIdentity): boolean =>
  started !== undefined && startOf(pid) === started;

/** Sends the signal, and after `patienceMs` kills. */
export async function endProcess(target: ProcessIdentity, signal: NodeJS.Signals, patienceMs: number): Promise<void> {
  const send = (name: NodeJS.Signals) => {
    try {
      if (isRunning(target)) process.kill(target.pid, name);
    } catch (error) {
      if (isRunning(target)) throw error;
    }
  };
  const deadline = performance.now() + patienceMs;
  send(signal);
  send('SIGCONT');
  while (isRunning(target)) {
    if (performance.now() > deadline) send('SIGKILL');
    await pause(25);
  }
}
