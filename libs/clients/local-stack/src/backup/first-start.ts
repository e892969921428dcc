import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { retry, TidegateError } from '#core/base';
import { PACKAGE_ROOT, toEnvironment, type Settings } from '#platform/settings';
import { runStep } from '../daemon.js';
import type { DataFolder } from '../data-folder.js';
import { postgresTool } from '../postgres.js';
import { DUMP } from './archive.js';

/** The file is there from a restore until a start has finished it. */
export const restoreMarker = (folder: DataFolder): string => folder.path('run', 'restored.json');

/** It lists the access that the start has to withdraw, if that is known. */
export const withdrawalsFile = (folder: DataFolder): string => folder.path('run', 'withdrawals.json');

interface FirstStart {
  readonly settings: Settings;
  /** It leads Postgres's programs to the hub's own server, if it runs one. */
  readonly ownPostgres: NodeJS.ProcessEnv | undefined;
  readonly say: (line: string) => void;
  readonly signal: AbortSignal;
}

const withDeadline = (signal: AbortSignal) => AbortSignal.any([signal, AbortSignal.timeout(180_000)]);

/** This part of a restore needs Kafka and Postgres, and must precede the services. It may be cut short and repeated. */
export async function finishRestore(folder: DataFolder, start: FirstStart): Promise<void> {
  const { settings, say, signal } = start;
  if (existsSync(folder.path('postgres', DUMP))) await loadDump(folder, start);
  if (!existsSync(restoreMarker(folder))) return;
  const program = path.join(PACKAGE_ROOT, 'dist/apps/reconcile/src/main.js');
  const env = { ...process.env, ...toEnvironment(settings) };
  const args = [program, ...[withdrawalsFile(folder)].filter(existsSync)];
  say((await runStep('finish the restore', process.execPath, args, { env, signal: withDeadline(signal) })).trimEnd());
  rmSync(restoreMarker(folder));
  rmSync(withdrawalsFile(folder), { force: true });
}

async function loadDump(folder: DataFolder, { ownPostgres: env, say, signal }: FirstStart): Promise<void> {
  const dump = folder.path('postgres', DUMP);
  if (!env)
    throw new TidegateError(
      'restore.conflict',
      `The backup's tables are in ${dump}, and TIDEGATE_DATABASE_URL names another database.`,
      'Unset it, or load that file there with pg_restore and delete it.',
    );
  say('  loading the tables of the backup');
  // Postgres opens its port before it takes connections.
  await retry(() => runStep('reach Postgres', postgresTool(folder, 'pg_isready'), [], { env, signal }), {
    signal: withDeadline(signal),
  });
  // The hub grants the read-only role its rights again at each start.
  const args = ['--dbname=postgres', '--single-transaction', '--clean', '--if-exists', '--no-owner', '--no-acl', dump];
  await runStep("load the backup's tables", postgresTool(folder, 'pg_restore'), args, { env, signal });
  rmSync(dump);
}
