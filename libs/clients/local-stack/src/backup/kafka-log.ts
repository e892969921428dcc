import { constants, linkSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { copyFile, rename, truncate } from 'node:fs/promises';
import path from 'node:path';

/** Kafka goes on writing the linked file, so only its first `bytes` count. */
export interface OpenSegment {
  readonly file: string;
  readonly bytes: number;
}

/**
 * Links each file of a frozen broker's log into `to`, which takes no time whatever their size. Kafka replaces its
 * other files whole, so only a partition's last segment and that one's indexes change afterwards.
 */
export function linkLog(from: string, to: string): OpenSegment[] {
  mkdirSync(to, { recursive: true, mode: 0o700 });
  const entries = readdirSync(from, { withFileTypes: true });
  const names = entries.filter((entry) => entry.isFile()).map(({ name }) => name);
  const last = names
    .filter((name) => name.endsWith('.log'))
    .sort()
    .at(-1);
  // Kafka builds a missing index again.
  const isOpenIndex = (name: string) => name.replace(/\.\w*index$/, '.log') === last && name !== last;
  for (const name of names) {
    if (!isOpenIndex(name) && !name.endsWith('.tmp')) linkSync(path.join(from, name), path.join(to, name));
  }
  const own = last ? [{ file: path.join(to, last), bytes: statSync(path.join(to, last)).size }] : [];
  const partitions = entries.filter((entry) => entry.isDirectory());
  return [...own, ...partitions.flatMap(({ name }) => linkLog(path.join(from, name), path.join(to, name)))];
}

/** Replaces each link with a copy of what the segment held when it was linked. */
export async function copyOpenSegments(segments: readonly OpenSegment[]): Promise<void> {
  for (const { file, bytes } of segments) {
    const copy = `${file}.copy`;
    await copyFile(file, copy, constants.COPYFILE_FICLONE);
    await truncate(copy, bytes);
    await rename(copy, file);
  }
}
