import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';

/** Readable by its owner alone, and whole or not there at all, even after a power cut. */
export function writePrivateFile(file: string, text: string): void {
  if (readIfPresent(file) === text) return;
  mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  const draft = `${file}.${process.pid}.new`;
  writeFileSync(draft, text, { mode: 0o600, flush: true });
  renameSync(draft, file);
}

export const readIfPresent = (file: string): string | undefined =>
  existsSync(file) ? readFileSync(file, 'utf8') : undefined;

/** What the file holds, after `make` has filled it if it was not there. */
export function readOrCreate(file: string, make: () => string): string {
  const text = readIfPresent(file) ?? make();
  writePrivateFile(file, text);
  return text;
}
