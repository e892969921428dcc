// These checks work only on the machine of `tidegate up`.
import { existsSync, readFileSync, statfsSync } from 'node:fs';
import { healthOf, isRunning, RUN_RECORD, type DataFolder, type RunRecord } from '#clients/local-stack';
import { plural } from '#core/base';
import { fault, ok, warning, type Finding } from './finding.js';

const FREE_BYTES = { fault: 100e6, warning: 2e9 };

export function examineDisk({ root }: DataFolder): Finding[] {
  if (!existsSync(root)) return [];
  const { bavail, bsize } = statfsSync(root);
  return [judgeDisk(root, bavail * bsize)];
}

export function judgeDisk(root: string, freeBytes: number): Finding {
  const text = `${(freeBytes / 1e9).toFixed(1)} GB are free for ${root}.`;
  const remedy = 'Kafka and Postgres stop on a full disk. Make room, or shorten the retention of the largest streams.';
  if (freeBytes < FREE_BYTES.fault) return fault('disk', text, remedy);
  return freeBytes < FREE_BYTES.warning ? warning('disk', text, remedy) : ok('disk', text);
}

export function whyNotRunning(folder: DataFolder): Finding {
  const { root, holder } = folder;
  const down = (text: string, remedy: string) => fault('hub', text, remedy);
  if (holder)
    return down(`Process ${holder.pid} is starting, backing up or restoring ${root}.`, 'Wait for it to finish.');
  if (!existsSync(folder.path('secrets', 'secrets.json')))
    return down(
      `No hub has run on ${root}.`,
      'Start one with `tidegate up`, or point to yours with --data or TIDEGATE_URL.',
    );
  // A clean stop removes the record.
  const what = folder.readRunFile(RUN_RECORD) ? 'was killed, or its machine went down' : 'is stopped';
  return down(`Tidegate on ${root} ${what}.`, 'Start it with `tidegate up`, which names the cause if it cannot.');
}

export async function examineProcesses(folder: DataFolder, { started, processes }: RunRecord): Promise<Finding[]> {
  const faults = (await Promise.all(processes.map((record) => examineProcess(folder, record)))).filter(
    (found) => found !== undefined,
  );
  return [
    ...(started ? [] : [fault('hub', 'It is still starting, or is stopping.', 'Wait for `tidegate up` to finish.')]),
    ...(faults.length > 0 ? faults : [ok('processes', `${plural(processes.length, 'program')} run.`)]),
  ];
}

async function examineProcess(
  folder: DataFolder,
  record: RunRecord['processes'][number],
): Promise<Finding | undefined> {
  const { name, pid, port } = record;
  const log = folder.path('logs', port ? `${name}.log` : 'up.log');
  const seeLog = `See ${existsSync(log) ? log : 'the output of `tidegate up`'}.`;
  if (!isRunning(record))
    return fault(
      name,
      `Process ${pid} has ended, and is being started again.${lastError(log, port ? '' : name)}`,
      seeLog,
    );
  if (isSuspended(pid)) return fault(name, `Process ${pid} is suspended.`, `Let it go on with \`kill -CONT ${pid}\`.`);
  const health = await healthOf(record);
  // A service that reports Kafka or Postgres as away is sound itself.
  if (health.ready || health.kafka === false || health.postgres === false) return undefined;
  return fault(
    name,
    `Process ${pid} is starting, overloaded or stuck.`,
    `${seeLog} If it lasts, kill the process, and it is started again.`,
  );
}

function isSuspended(pid: number): boolean {
  try {
    return /^State:\s+T/im.test(readFileSync(`/proc/${pid}/status`, 'utf8'));
  } catch {
    return false;
  }
}

function lastError(log: string, service: string): string {
  const lines = existsSync(log) ? readFileSync(log, 'utf8').split('\n').slice(-200) : [];
  const line = lines.findLast((text) => text.includes(service) && /ERROR|FATAL|PANIC|cannot start/.test(text));
  return line ? ` Its last error: ${line.trim()}` : '';
}
