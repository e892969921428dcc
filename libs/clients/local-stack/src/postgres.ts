import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { must, TidegateError } from '#core/base';
import { spawnDaemon, StepError } from './daemon.js';
import type { DataFolder } from './data-folder.js';
import { findProgram, homebrewFolders, versionsIn, type Program } from './programs.js';
import { BACKING_USER, type Secrets } from './provisioning/secrets.js';
import type { Launch } from './supervised.js';

/** Debian and Homebrew keep the server's programs off the PATH. The newest come first. */
function installations(): string[] {
  const onPath = findProgram('postgres');
  return [
    ...versionsIn('/usr/lib/postgresql', /^\d+$/),
    ...homebrewFolders(/^postgresql@/),
    ...(onPath ? [path.dirname(onPath)] : []),
  ].filter((folder) => existsSync(path.join(folder, 'initdb')));
}

/** With no valid locale, macOS looks one up in a thread, and Postgres ends when it finds that it has two. */
const serverEnvironment = () => ({ ...process.env, LC_ALL: 'C' });

export const POSTGRES_PROGRAM: Program = {
  name: 'PostgreSQL',
  apt: ['postgresql'],
  brew: 'postgresql@17',
  isInstalled: () => installations().length > 0,
};

/** Data opens only with the major version that made it. */
function installationFor(data: string): string {
  if (!existsSync(data)) return must(installations()[0], 'a start has installed PostgreSQL');
  const major = readFileSync(path.join(data, 'PG_VERSION'), 'utf8').trim();
  const majorOf = (folder: string) => /\d+/.exec(String(spawnSync(path.join(folder, 'initdb'), ['-V']).stdout))?.[0];
  const found = installations().find((folder) => majorOf(folder) === major);
  if (found) return found;
  throw new TidegateError(
    'program.not_found',
    `${data} needs PostgreSQL ${major}, which is not installed.`,
    'Install it, or use pg_upgrade.',
  );
}

/** Finds a program such as `pg_dump`, of the version that serves the folder. */
export const postgresTool = (folder: DataFolder, name: string): string =>
  path.join(installationFor(folder.path('postgres', 'data')), name);

/** Points such a program at the hub's own Postgres, with no password among its arguments. */
export const postgresEnvironment = ({ databasePassword }: Secrets, port: number): NodeJS.ProcessEnv => ({
  PGHOST: '127.0.0.1',
  PGPORT: String(port),
  PGUSER: BACKING_USER,
  PGPASSWORD: databasePassword,
  PGDATABASE: 'postgres',
  PGCONNECT_TIMEOUT: '10',
});

/** There is none unless this process is root. */
export function postgresUser(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string) =>
    must(
      ['postgres', 'nobody'].map((name) => Number(spawnSync('id', [flag, name]).stdout)).find(Boolean),
      'the system has a user postgres or nobody',
    );
  return { uid: id('-u'), gid: id('-g') };
}

/**
 * Postgres refuses to run as root, and its own user may not be able to walk down to the data folder, as under /root.
 * So root opens the folder and hands over the descriptor, and Postgres reaches it through /proc.
 */
function accessTo(folder: string): { user?: { uid: number; gid: number }; descriptors: number[]; seenAs: string } {
  const user = postgresUser();
  if (!user) return { descriptors: [], seenAs: folder };
  chownSync(folder, user.uid, user.gid);
  return { user, descriptors: [openSync(folder, 'r')], seenAs: '/proc/self/fd/3' };
}

/**
 * After a kill, Postgres takes any process with its old id, even an unreaped one, for a running server.
 * The rest of the lock file stays, so it still refuses to start while any old process uses its shared memory.
 */
function clearLockFilePid(file: string): void {
  if (existsSync(file)) writeFileSync(file, readFileSync(file, 'utf8').replace(/^\d+/, String(2 ** 31 - 1)));
}

export async function preparePostgres(
  folder: DataFolder,
  secrets: Secrets,
  port: number,
): Promise<Launch & { logFile: string }> {
  const home = folder.path('postgres');
  const programs = installationFor(path.join(home, 'data'));
  const { user, descriptors, seenAs } = accessTo(home);

  if (!existsSync(path.join(home, 'data'))) {
    // It is made under another name, so that a start that is cut short leaves nothing half done.
    const draft = path.join(home, 'draft');
    const passwordFile = path.join(home, 'password');
    for (const leftover of [draft, passwordFile]) rmSync(leftover, { recursive: true, force: true });
    writeFileSync(passwordFile, secrets.databasePassword, { mode: 0o600, flag: 'wx' });
    if (user) chownSync(passwordFile, user.uid, user.gid);
    const signIn = ['-U', BACKING_USER, `--pwfile=${seenAs}/password`, '-A', 'scram-sha-256'];
    const args = ['-D', `${seenAs}/draft`, ...signIn, '-E', 'UTF8', '--no-locale'];
    const initdb = spawn(path.join(programs, 'initdb'), args, {
      ...user,
      cwd: '/',
      env: serverEnvironment(),
      stdio: ['ignore', 'ignore', 'pipe', ...descriptors],
    });
    const [errorOutput] = await Promise.all([text(must(initdb.stderr, 'it is a pipe')), once(initdb, 'exit')]);
    rmSync(passwordFile);
    if (initdb.exitCode !== 0) throw new StepError('create the database', errorOutput);
    renameSync(draft, path.join(home, 'data'));
  }

  clearLockFilePid(path.join(home, 'data/postmaster.pid'));

  const options = {
    ...user,
    descriptors,
    cwd: '/',
    env: serverEnvironment(),
    logFile: folder.path('logs', 'postgres.log'),
    stopSignal: 'SIGINT',
  } as const;
  // An error's details stay out of the log, since they can quote a row with its keys.
  const config = [
    'listen_addresses=127.0.0.1',
    'unix_socket_directories=',
    'max_connections=200',
    // A restore holds locks on every partition of every data set.
    'max_locks_per_transaction=256',
    'log_error_verbosity=terse',
  ];
  const args = ['-D', `${seenAs}/data`, '-p', String(port), ...config.flatMap((setting) => ['-c', setting])];
  return {
    name: 'postgres',
    port,
    ...options,
    spawn: () => spawnDaemon(path.join(programs, 'postgres'), args, options),
  };
}
