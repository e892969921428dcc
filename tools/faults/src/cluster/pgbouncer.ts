import { spawn } from 'node:child_process';
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { findProgram } from '#clients/local-stack';
import { PACKAGE_ROOT } from '#platform/settings';
import { ManagedProcess } from './managed-process.js';

/** Starts PgBouncer in front of the Postgres of `url`. Its settings are its defaults, but for those given. */
export function startPgBouncer(url: string, port: number, settings: readonly string[]) {
  const { hostname, port: serverPort, username, password, pathname } = new URL(url);
  const folder = mkdtempSync(path.join(os.tmpdir(), 'tidegate-pgbouncer-'));
  const server = `host=${hostname} port=${serverPort}`;
  const lines = [
    '[databases]',
    `${pathname.slice(1)} = ${server}`,
    `dropped = ${server}`,
    '[pgbouncer]',
    'listen_addr = 127.0.0.1',
    `listen_port = ${port}`,
    'unix_socket_dir =',
    'auth_type = scram-sha-256',
    'auth_file = users.txt',
    // It refuses to run as root.
    ...(process.getuid?.() === 0 ? ['user = nobody'] : []),
    ...settings,
  ];
  writeFileSync(path.join(folder, 'pgbouncer.ini'), lines.join('\n'));
  writeFileSync(path.join(folder, 'users.txt'), `"${username}" "${password}"\n`);
  chmodSync(folder, 0o755);
  const program = findProgram('pgbouncer', ['/usr/sbin', path.join(PACKAGE_ROOT, 'node_modules/.bin')]) ?? 'pgbouncer';
  const running = new ManagedProcess({
    stopSignal: 'SIGKILL',
    spawn: () => spawn(program, ['pgbouncer.ini'], { cwd: folder, stdio: 'ignore' }),
  });
  running.start();
  return { stop: () => running.stop().finally(() => rmSync(folder, { recursive: true })) };
}
