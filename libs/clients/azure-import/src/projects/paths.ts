import { existsSync, readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { isSame } from './names.js';

const stepsOf = (written: string) => written.split(/[\\/]+/).filter(Boolean);

const namesIn = (folder: string) =>
  existsSync(folder) && statSync(folder).isDirectory() ? readdirSync(folder).sort() : [];

function follow(folder: string, [step, ...rest]: readonly string[]): string | undefined {
  if (step === undefined) return folder;
  const name = existsSync(path.join(folder, step)) ? step : namesIn(folder).find((name) => isSame(name, step));
  return name && follow(path.join(folder, name), rest);
}

/**
 * Finds a path as Windows would: with either slash, and in any letter case. Azure's tools write absolute paths, which
 * lead nowhere once the project has moved. Such a path is found by the longest end of it that one of the folders holds.
 */
export function locate(written: string, folder: string, ...otherFolders: string[]): string | undefined {
  const steps = stepsOf(written);
  if (!path.win32.isAbsolute(written)) return follow(folder, steps);
  if (existsSync(written)) return written;
  return steps
    .flatMap((_, cut) => [folder, ...otherFolders].map((base) => follow(base, steps.slice(cut))))
    .find(Boolean);
}

/** Lists the files directly in a folder, if there is one. */
export const filesIn = (folder: string | undefined, pattern: RegExp): string[] =>
  folder === undefined
    ? []
    : namesIn(folder)
        .filter((name) => pattern.test(name))
        .map((name) => path.join(folder, name))
        .filter((file) => statSync(file).isFile());
