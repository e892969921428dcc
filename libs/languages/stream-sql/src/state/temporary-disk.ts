import { randomUUID } from 'node:crypto';
import { openSync, readSync, unlinkSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { errorText } from '#core/base';
import { PAGE_BYTES, type Disk } from './memory.js';

/** This is a file that is made when it is first needed. It has no name, so it goes with the process however that ends. */
export class TemporaryDisk implements Disk {
  #file: number | undefined;

  constructor(private readonly folder = tmpdir()) {}

  write(from: Buffer, start: number, place: number): void {
    try {
      if (writeSync(this.#open(), from, start, PAGE_BYTES, place * PAGE_BYTES) < PAGE_BYTES)
        throw new Error('It is full.');
    } catch (error) {
      const problem = `State that does not fit in memory cannot be written to the disk of ${this.folder}.`;
      throw new Error(`${problem} ${errorText(error)}`, { cause: error });
    }
  }

  read(into: Buffer, start: number, place: number): void {
    readSync(this.#open(), into, start, PAGE_BYTES, place * PAGE_BYTES);
  }

  #open(): number {
    if (this.#file !== undefined) return this.#file;
    const path = join(this.folder, `tidegate-state-${randomUUID()}`);
    this.#file = openSync(path, 'wx+', 0o600);
    unlinkSync(path);
    return this.#file;
  }
}
