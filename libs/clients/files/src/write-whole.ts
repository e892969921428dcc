import { createWriteStream } from 'node:fs';
import { lstat, rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';

/** To standard output, if no file is given. A write that fails leaves an earlier file as it was. */
export async function writeWhole(
  file: string | undefined,
  content: AsyncIterable<string | Uint8Array>,
  { mode }: { mode?: number } = {},
): Promise<void> {
  if (file === undefined) return pipeline(content, process.stdout).catch(ignoringClosedPipe);
  const existing = await lstat(file).catch(() => undefined);
  // Renaming would put a file in the place of a pipe, a device or a link, as /dev/stdout is.
  if (existing && !existing.isFile()) return pipeline(content, createWriteStream(file, { mode }));
  const draft = `${file}.${process.pid}.part`;
  try {
    await pipeline(content, createWriteStream(draft, { flags: 'wx', mode, flush: true }));
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}

function ignoringClosedPipe(error: NodeJS.ErrnoException): void {
  if (error.code !== 'EPIPE') throw error;
}
