import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { TidegateError } from '#core/base';

export interface Program {
  readonly name: string;
  /** Debian and Ubuntu releases name it differently. The first that this one has is used. */
  readonly apt: readonly [string, ...string[]];
  readonly brew: string;
  isInstalled(): boolean;
}

export function findProgram(command: string, moreFolders: readonly string[] = []): string | undefined {
  const folders = [...(process.env.PATH ?? '').split(path.delimiter), ...moreFolders];
  return folders.map((folder) => path.join(folder, command)).find((file) => existsSync(file));
}

/** Lists the `bin` folders of the installations in `parent` whose names fit, newest first. */
export function versionsIn(parent: string, pattern: RegExp): string[] {
  return (existsSync(parent) ? readdirSync(parent) : [])
    .filter((name) => pattern.test(name))
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .map((name) => path.join(parent, name, 'bin'));
}

/** Homebrew keeps the programs of some formulae off the PATH. */
export function homebrewFolders(formula: RegExp): string[] {
  const prefixes = new Set([process.env.HOMEBREW_PREFIX || '/opt/homebrew', '/opt/homebrew', '/usr/local']);
  return [...prefixes].flatMap((prefix) => versionsIn(path.join(prefix, 'opt'), formula));
}

const succeeds = (command: string, ...args: string[]) => spawnSync(command, args, { stdio: 'ignore' }).status === 0;

/** Installs what is missing where `apt-get` needs no password, and otherwise fails with the one line to run. */
export function ensurePrograms(programs: readonly Program[], say: (line: string) => void): void {
  const missing = programs.filter((program) => !program.isInstalled());
  if (missing.length === 0) return;
  const names = missing.map(({ name }) => name).join(', ');
  const packages = () => missing.map(({ apt }) => apt.find((name) => succeeds('apt-cache', 'show', name)) ?? apt[0]);
  const notInstalled = (remedy: string) => new TidegateError('program.not_found', `Not installed: ${names}.`, remedy);

  if (!findProgram('apt-get')) {
    const brew = `Run: brew install ${missing.map(({ brew }) => brew).join(' ')}`;
    throw notInstalled(
      process.platform === 'darwin' ? brew : `Install that with your package manager, or use Docker Compose.`,
    );
  }
  const line = () => `Run: sudo apt-get update && sudo apt-get install -y ${packages().join(' ')}`;
  const isRoot = process.getuid?.() === 0;
  if (!isRoot && !succeeds('sudo', '-n', 'true')) throw notInstalled(line());

  say(`Installing ${names} with apt-get.`);
  const aptGet = (...args: string[]) => {
    const words = ['DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq', ...args];
    spawnSync(isRoot ? 'env' : 'sudo', isRoot ? words : ['-n', 'env', ...words], {
      stdio: ['ignore', 'ignore', 'inherit'],
    });
  };
  aptGet('update');
  aptGet('install', '-y', '--no-install-recommends', ...packages());
  if (missing.some((program) => !program.isInstalled())) throw notInstalled(line());
}
