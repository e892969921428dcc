import { once } from 'node:events';
import { mkdir, open, rename, rm, type FileHandle } from 'node:fs/promises';
import path from 'node:path';

const FULL_LENGTH = 1024 * 1024;

interface Target {
  readonly name: string;
  readonly draft: string;
  readonly handle: FileHandle;
}

/** An output's name may hold any text, and must not lead out of the folder. */
const fileNameOf = (output: string) =>
  `${output.replace(/[\p{Cc}/\\:*?"<>|%]/gu, (sign) => `%${sign.charCodeAt(0).toString(16).padStart(2, '0')}`)}.jsonl`;

/** Writes rows as JSON Lines: to a file for each output, or else all to standard output. */
export class RowFiles {
  static async open(outputs: readonly string[], folder: string | undefined): Promise<RowFiles> {
    const targets = new Map<string, Target>();
    if (folder === undefined) return new RowFiles(targets);
    await mkdir(folder, { recursive: true });
    for (const output of outputs) {
      const name = path.join(folder, fileNameOf(output));
      const draft = `${name}.${process.pid}.part`;
      targets.set(output, { name, draft, handle: await open(draft, 'w') });
    }
    return new RowFiles(targets);
  }

  rows = 0;
  readonly #pending = new Map<Target | undefined, string[]>();
  #length = 0;

  private constructor(private readonly targets: ReadonlyMap<string, Target>) {}

  get isFull(): boolean {
    return this.#length > FULL_LENGTH;
  }

  write(output: string, json: string): void {
    const target = this.targets.get(output);
    const line = `${json}\n`;
    if (!this.#pending.get(target)?.push(line)) this.#pending.set(target, [line]);
    this.#length += line.length;
    this.rows++;
  }

  async flush(): Promise<void> {
    for (const [target, lines] of this.#pending) {
      if (target) await target.handle.writeFile(lines.join(''));
      else if (!process.stdout.write(lines.join(''))) await once(process.stdout, 'drain');
    }
    this.#pending.clear();
    this.#length = 0;
  }

  /** A file gets its name only once it is whole, and so may replace an input. */
  async close(isWhole: boolean): Promise<void> {
    for (const { name, draft, handle } of this.targets.values()) {
      await handle.close();
      await (isWhole ? rename(draft, name) : rm(draft));
    }
  }
}
