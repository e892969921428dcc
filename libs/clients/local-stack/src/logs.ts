import { copyFileSync, openSync, readdirSync, statSync, truncateSync } from 'node:fs';
import path from 'node:path';
import { errorText, pause } from '#core/base';

const MAX_BYTES = 20 * 1024 * 1024;
const CHECK_EVERY_MS = 60_000;

export const openLog = (file: string): number => openSync(file, 'a', 0o600);

/** A large log is copied to `.old` and emptied in place, since its writers keep it open. */
export function trimLogs(folder: string): void {
  for (const name of readdirSync(folder)) {
    const file = path.join(folder, name);
    if (!name.endsWith('.log') || statSync(file).size <= MAX_BYTES) continue;
    copyFileSync(file, `${file}.old`);
    truncateSync(file);
  }
}

export async function keepLogsTrimmed(
  folder: string,
  signal: AbortSignal,
  warn: (message: string) => void,
): Promise<void> {
  for (await pause(CHECK_EVERY_MS, signal); !signal.aborted; await pause(CHECK_EVERY_MS, signal)) {
    try {
      trimLogs(folder);
    } catch (error) {
      warn(`Cannot trim the logs: ${errorText(error)}`);
    }
  }
}
