import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { withinMs } from '#core/base';
import { runStep, StepError } from '../daemon.js';
import type { DataFolder } from '../data-folder.js';
import { postgresEnvironment, postgresTool } from '../postgres.js';
import { isRunning } from '../process-identity.js';
import { loadSecrets } from '../provisioning/secrets.js';
import type { ProcessRecord } from '../supervised.js';
import { DUMP } from './archive.js';
import { copyOpenSegments, linkLog } from './kafka-log.js';

/** Postgres answers at once, and one that does not must not keep Kafka frozen. */
const PATIENCE_MS = 10_000;

/**
 * Puts into `staging` what a running hub's own Kafka and Postgres hold at one instant. A log that is older than the
 * tables lacks what checkpoints count, and a newer one has emitted events whose numbers would be used again.
 */
export async function snapshot(
  folder: DataFolder,
  processes: readonly ProcessRecord[],
  staging: string,
  signal: AbortSignal,
): Promise<void> {
  const kafka = processes.find(({ name }) => name === 'kafka');
  const port = processes.find(({ name }) => name === 'postgres')?.port;
  const env = port ? postgresEnvironment(loadSecrets(folder.path('secrets')), port) : undefined;
  const session = env && openSession(postgresTool(folder, 'psql'), env);
  try {
    // Signing in is done before Kafka has to wait.
    await session?.ask('SELECT 1;');
    const [snapshotId, openSegments] = await whileFrozen(kafka, async () => {
      const id = await session?.ask('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_export_snapshot();');
      return [id, kafka ? linkLog(folder.path('kafka', 'log'), path.join(staging, 'kafka/log')) : []] as const;
    });
    if (snapshotId) {
      mkdirSync(path.join(staging, 'postgres'), { mode: 0o700 });
      const file = path.join(staging, 'postgres', DUMP);
      const args = ['--format=custom', '--compress=1', `--snapshot=${snapshotId}`, `--file=${file}`];
      await runStep('dump the tables', postgresTool(folder, 'pg_dump'), args, { env, signal });
    }
    await copyOpenSegments(openSegments);
  } finally {
    session?.close();
  }
}

/** An exported snapshot lasts as long as the transaction that made it. */
function openSession(psql: string, env: NodeJS.ProcessEnv) {
  const child = spawn(psql, ['--no-psqlrc', '--quiet', '--tuples-only', '--no-align', '--set=ON_ERROR_STOP=1'], {
    env,
  });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const errorOutput = Promise.race([text(child.stderr), once(child, 'error').then(String)]);
  child.stdin.on('error', () => {});
  return {
    async ask(statements: string): Promise<string> {
      child.stdin.write(`${statements}\n`);
      const answer = lines.next();
      const fault = (why: string) => new StepError('read Postgres', `${why.trim()}\nSee \`tidegate doctor\`.`);
      if (!(await withinMs(PATIENCE_MS, answer))) throw fault(`It gave no answer within ${PATIENCE_MS / 1000} s.`);
      const line = await answer;
      if (line.done) throw fault(await errorOutput);
      return line.value;
    },
    close: () => child.kill(),
  };
}

async function whileFrozen<Result>(kafka: ProcessRecord | undefined, work: () => Promise<Result>): Promise<Result> {
  if (!kafka) return work();
  if (!isRunning(kafka)) throw new StepError('read Kafka', 'It is not running. See `tidegate doctor`.');
  // Even if this process is killed, the pipe closes and the shell lets Kafka go on.
  const script = `trap '' PIPE; kill -s STOP ${kafka.pid} && echo && read _; kill -s CONT ${kafka.pid}`;
  const guard = spawn('sh', ['-c', script], { detached: true, stdio: ['pipe', 'pipe', 'ignore'] });
  const ended = once(guard, 'close');
  try {
    await Promise.race([once(guard.stdout, 'data'), ended]);
    if (guard.exitCode !== null) throw new StepError('pause Kafka', 'Run this as the user that runs `tidegate up`.');
    return await work();
  } finally {
    guard.stdin.destroy();
    await ended;
  }
}
