import { execFileSync, fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { openLog } from '#clients/local-stack';
import { must } from '#core/base';
import { PACKAGE_ROOT, toEnvironment, type Settings } from '#platform/settings';
import type { Service } from '../schedule.js';
import type { Holdings } from '../soak/growth.js';
import type { Link } from './link.js';
import { ManagedProcess } from './managed-process.js';

export interface ReplicaOptions {
  readonly service: Service;
  readonly settings: Partial<Settings>;
  readonly logFile: string;
  /** Modules to load before the service. */
  readonly preloads: readonly string[];
  /** Its own way to Postgres. */
  readonly link: Link;
}

const PRELOAD = path.join(PACKAGE_ROOT, 'tools/faults/src/cluster/preload.mjs');
const WEIGH_WITHIN_MS = 60_000;
const SHOWN_LOG_CHARACTERS = 8000;

/** One process of a service, as it is built. */
export class Replica {
  readonly process: ManagedProcess;
  readonly crashes: string[] = [];
  /** A service names it once it does its work. */
  healthPort: number | undefined;

  constructor(readonly options: ReplicaOptions) {
    this.process = new ManagedProcess({
      stopSignal: 'SIGTERM',
      spawn: () => this.#spawn(),
      onDeath: (how) => this.#noteCrash(how),
    });
  }

  get isServing(): boolean {
    return this.healthPort !== undefined && this.process.child !== undefined;
  }

  setClock(clockAheadMs: number): void {
    this.process.child?.send({ clockAheadMs });
  }

  async weigh(): Promise<Holdings> {
    const child = must(this.process.child, 'only a running replica is weighed');
    const pid = `${child.pid}`;
    const residentKb = String(execFileSync('ps', ['-o', 'rss=', '--pid', pid, '--ppid', pid]))
      .trim()
      .split(/\s+/);
    child.send('weigh');
    const signal = AbortSignal.timeout(WEIGH_WITHIN_MS);
    const [{ liveBytes }] = (await once(child, 'message', { signal })) as [{ liveBytes: number }];
    return {
      liveMb: liveBytes / 2 ** 20,
      residentMb: residentKb.reduce((sum, kb) => sum + Number(kb), 0) / 1024,
      openFiles: readdirSync(`/proc/${pid}/fd`).length,
    };
  }

  /** The log is printed at once, since a test's folder is gone by the time that anyone reads its failure. */
  #noteCrash(how: string): void {
    const { service, logFile } = this.options;
    this.crashes.push(`${service} (${how})`);
    const tail = readFileSync(logFile, 'utf8').slice(-SHOWN_LOG_CHARACTERS);
    console.error(`${service} ended by itself (${how}). The end of ${logFile}:\n${tail}`);
  }

  #spawn(): ChildProcess {
    const { service, settings, logFile, preloads } = this.options;
    const log = openLog(logFile);
    this.healthPort = undefined;
    const child = fork(path.join(PACKAGE_ROOT, 'dist/apps', service, 'src/main.js'), {
      execArgv: [
        '--max-semi-space-size=16',
        '--expose-gc',
        ...[PRELOAD, ...preloads].map((file) => `--import=${file}`),
      ],
      env: { PATH: process.env.PATH, ...toEnvironment(settings) },
      stdio: ['ignore', log, log, 'ipc'],
    });
    closeSync(log);
    return child.once('message', ({ healthPort }: { healthPort: number }) => (this.healthPort = healthPort));
  }
}
