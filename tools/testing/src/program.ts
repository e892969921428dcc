import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { PACKAGE_ROOT } from '#platform/settings';

/** A user's Node program, run in the package so that it can import `tidegate`. */
export class Program {
  readonly child: ChildProcess;
  readonly exited: Promise<unknown[]>;
  /** Standard output and error together. */
  output = '';

  constructor(args: readonly string[], env: Record<string, string> = {}) {
    this.child = spawn(process.execPath, args, {
      cwd: PACKAGE_ROOT,
      env: { ...process.env, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    this.exited = once(this.child, 'close');
    for (const stream of [this.child.stdout!, this.child.stderr!])
      stream.setEncoding('utf8').on('data', (text: string) => (this.output += text));
  }

  /** Gives its exit code and signal. */
  stop(signal: NodeJS.Signals = 'SIGKILL'): Promise<unknown[]> {
    this.child.kill(signal);
    return this.exited;
  }
}
