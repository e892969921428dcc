// What processes cost, as Linux tells it.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { must, sum } from '#core/base';
import type { Hub } from '#testing';
import { PEAK, type Sample } from './measure.js';

const TICKS_A_SECOND = 100;
const STAT = { parent: 1, firstTime: 11, times: 4 };

/** Empty once the process has ended. */
function read(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

const statOf = (pid: number) => (read(pid, 'stat').split(') ')[1] ?? '').split(' ').map(Number);

const megabytes = (pids: readonly number[], field: string, file = 'status') =>
  sum(pids.map((pid) => Number(new RegExp(`${field}:\\s*(\\d+)`).exec(read(pid, file))?.[1]) / 1024));

export const residentMb = (pids: readonly number[]): number => megabytes(pids, 'VmRSS');

/** Pages that processes share, such as those of Node's own program, count once in all. */
export const proportionalMb = (pids: readonly number[]): number => megabytes(pids, 'Pss', 'smaps_rollup');

export const peakMb = (pids: readonly number[]): number => megabytes(pids, 'VmHWM');

export function resetPeak(pids: readonly number[]): void {
  for (const pid of pids) writeFileSync(`/proc/${pid}/clear_refs`, '5');
}

/** Adds the sum of the processes' peaks during the run. */
export async function withPeak(pids: readonly number[], run: () => Promise<Sample>): Promise<Sample> {
  resetPeak(pids);
  return { ...(await run()), [PEAK]: peakMb(pids) };
}

/** Since they started, with their children that have ended. Other work on the cores hardly changes it. */
export const cpuSeconds = (pids: readonly number[]): number =>
  sum(pids.flatMap((pid) => statOf(pid).slice(STAT.firstTime, STAT.firstTime + STAT.times))) / TICKS_A_SECOND;

/** These processes and all that descend from them. */
export function withChildren(roots: readonly number[]): number[] {
  const all = readdirSync('/proc').map(Number).filter(Boolean);
  const parents = new Map(all.map((pid) => [pid, statOf(pid)[STAT.parent]]));
  const family = (pid: number): number[] => [pid, ...all.filter((each) => parents.get(each) === pid).flatMap(family)];
  return roots.flatMap(family);
}

export const processesOf = (hub: Hub): number[] => withChildren([must(hub.child?.pid, 'the hub is running')]);
