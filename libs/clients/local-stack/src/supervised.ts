import type { ChildProcess } from 'node:child_process';
import { backoffMs, must, pause } from '#core/base';
import { endProcess, identify, type ProcessIdentity } from './process-identity.js';

export interface Launch {
  readonly name: string;
  readonly stopSignal: NodeJS.Signals;
  /** Kafka and Postgres have these two. A service reports its health port itself, and prints to our output. */
  readonly port?: number;
  readonly logFile?: string;
  spawn(): ChildProcess;
}

export interface ProcessRecord extends ProcessIdentity, Pick<Launch, 'name' | 'stopSignal' | 'port'> {
  readonly healthPort?: number;
}

interface Hooks {
  onChange(): void;
  /** It ended without being asked to, and is about to be started again. */
  onDeath(how: string, deathsInARow: number): void;
}

const STABLE_AFTER_MS = 10_000;
export const STOP_PATIENCE_MS = 15_000;

/** Keeps one process running. */
export class Supervised {
  #record: ProcessRecord | undefined;
  readonly #stopping = new AbortController();
  readonly #running: Promise<void>;

  constructor(
    readonly launch: Launch,
    private readonly hooks: Hooks,
  ) {
    this.#running = this.#run();
  }

  get record(): ProcessRecord {
    return must(this.#record, 'the constructor has spawned the process');
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await endProcess(this.record, this.launch.stopSignal, STOP_PATIENCE_MS);
    await this.#running;
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    for (let deaths = 0; !signal.aborted; await pause(backoffMs(deaths, 5000), signal)) {
      const startedAtMs = performance.now();
      const how = await this.#runOnce();
      deaths = performance.now() - startedAtMs > STABLE_AFTER_MS ? 1 : deaths + 1;
      if (!signal.aborted) this.hooks.onDeath(how, deaths);
    }
  }

  #runOnce(): Promise<string> {
    const { name, stopSignal, port } = this.launch;
    const child = this.launch.spawn();
    this.#record = { name, stopSignal, port, ...identify(child.pid ?? 0) };
    queueMicrotask(() => this.hooks.onChange());
    child.on('message', ({ healthPort }: { healthPort?: number }) => {
      if (!healthPort) return;
      this.#record = { ...this.record, healthPort };
      this.hooks.onChange();
    });
    return new Promise((resolve) => {
      child.on('error', (error) => child.pid ?? resolve(error.message));
      child.once('exit', (code, signal) => resolve(signal ?? `exit code ${code}`));
    });
  }
}
