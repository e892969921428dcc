import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { TidegateError } from '#core/base';
import { writePrivateFile } from '#platform/settings';
import { identify, isRunning, type ProcessIdentity } from './process-identity.js';

const PARTS = ['secrets', 'tls', 'kafka', 'postgres', 'processors', 'logs', 'run'] as const;

/** It holds everything that one `tidegate up` stores. */
export class DataFolder {
  readonly root: string;

  constructor(root: string) {
    this.root = path.resolve(root);
  }

  path(part: (typeof PARTS)[number], ...rest: string[]): string {
    return path.join(this.root, part, ...rest);
  }

  create(): void {
    for (const part of PARTS) mkdirSync(this.path(part), { recursive: true, mode: 0o700 });
    // The folder often lies in a user's project, where `git add .` would take its keys.
    const ignoreFile = path.join(this.root, '.gitignore');
    const ignored = PARTS.filter((part) => part !== 'processors').map((part) => `/${part}/\n`);
    if (!existsSync(ignoreFile)) writeFileSync(ignoreFile, ignored.join(''));
  }

  readRunFile<Content>(name: string): Content | undefined {
    try {
      return JSON.parse(readFileSync(this.path('run', name), 'utf8')) as Content;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
      throw error;
    }
  }

  /** This is the `tidegate up` that runs on this folder now. */
  get holder(): ProcessIdentity | undefined {
    const holder = this.readRunFile<ProcessIdentity>('lock.json');
    return holder && isRunning(holder) ? holder : undefined;
  }

  lock(): void {
    const lock = this.path('run', 'lock.json');
    const draft = this.path('run', `lock.${process.pid}`);
    writePrivateFile(draft, JSON.stringify(identify(process.pid)));
    try {
      const last = this.readRunFile<ProcessIdentity>('lock.json');
      if (last && !isRunning(last)) this.unlock();
      // Unlike a rename, a link fails if the file is there.
      linkSync(draft, lock);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      throw new TidegateError(
        'stack.conflict',
        `Tidegate is already running on ${this.root} (process ${this.holder?.pid}).`,
        'Stop it with `tidegate down`, or choose another --data.',
      );
    } finally {
      rmSync(draft);
    }
  }

  unlock(): void {
    rmSync(this.path('run', 'lock.json'), { force: true });
  }
}
