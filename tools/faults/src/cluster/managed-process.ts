import { spawnSync, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { withinMs } from '#core/base';

const RESTART_MS = 300;
const STOP_PATIENCE_MS = 15_000;

export interface ProcessRecipe {
  readonly stopSignal: NodeJS.Signals;
  /** Postgres does its work in children, so a freeze or a limit must reach them too. */
  readonly hasWorkingChildren?: boolean;
  spawn(): ChildProcess;
  /** It ended without being asked to, and will be started again. */
  onDeath?(how: string): void;
}

/** A child that runs from `start` until it is told otherwise. */
export class ManagedProcess {
  child: ChildProcess | undefined;
  #isWanted = false;
  #frozen: number[] = [];

  constructor(private readonly recipe: ProcessRecipe) {}

  start(): void {
    this.#isWanted = true;
    if (this.child) return;
    this.child = this.recipe.spawn().once('exit', (code, signal) => {
      this.child = undefined;
      if (!this.#isWanted) return;
      this.recipe.onDeath?.(signal ?? `exit code ${code}`);
      setTimeout(() => this.#isWanted && this.start(), RESTART_MS);
    });
  }

  /** Sends the signal before it returns its promise, and insists if that is not enough. */
  async stop(signal = this.recipe.stopSignal): Promise<void> {
    this.#isWanted = false;
    this.thaw();
    const { child } = this;
    if (!child) return;
    const exited = once(child, 'exit');
    child.kill(signal);
    if (!(await withinMs(STOP_PATIENCE_MS, exited))) child.kill('SIGKILL');
    await exited;
  }

  freeze(): void {
    this.#frozen = this.#eachMember((pid) => signalIfAlive(pid, 'SIGSTOP'));
  }

  thaw(): void {
    // Children first: until their parent runs, none of their ids can go to another process.
    for (const pid of this.#frozen.splice(0).reverse()) signalIfAlive(pid, 'SIGCONT');
  }

  /**
   * Makes every write past that size of a file fail, in this process alone. If that ends it, it stays down until `start`.
   * Only its own user may do so without a capability that containers lack.
   */
  limitFileSize(bytes: number | 'unlimited', owner: { uid: number; gid: number }): void {
    this.#isWanted = false;
    this.#eachMember((pid) => {
      const { error, status, stderr } = spawnSync('prlimit', [`--pid=${pid}`, `--fsize=${bytes}:`], owner);
      if (error) throw error;
      if (status !== 0 && signalIfAlive(pid, 0)) throw new Error(`Cannot limit process ${pid}: ${String(stderr)}`);
    });
  }

  /** The parent goes first, so that it starts no child which the list lacks. */
  #eachMember(action: (pid: number) => unknown): number[] {
    const parent = this.child?.pid;
    if (parent === undefined) return [];
    action(parent);
    const listed = this.recipe.hasWorkingChildren ? String(spawnSync('pgrep', ['-P', `${parent}`]).stdout) : '';
    const children = listed.match(/\d+/g)?.map(Number) ?? [];
    for (const pid of children) action(pid);
    return [parent, ...children];
  }
}

function signalIfAlive(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ESRCH') return false;
    throw error;
  }
}
