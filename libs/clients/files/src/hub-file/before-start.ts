// What `up --apply` learns from a hub file before there is a hub.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { outlineOf, parseEntry, PROCESSOR } from '#core/api';
import { refusal } from './faults.js';
import { unsetSecretsOf, type HubFile } from './read.js';

/** A file with faults need not wait for Kafka. */
export function assertWellFormed({ sections, place }: HubFile): void {
  const whole = outlineOf(sections).entries.filter((entry) => unsetSecretsOf(entry).length === 0);
  const faults = whole.flatMap((entry) => parseEntry(entry).faults);
  if (faults.length > 0) throw refusal(faults.map(place));
}

/** The folder `processors` beside the file, or else the file's own, if it holds a module that the file names. */
export function modulesFolderOf({ sections, folder }: HubFile): string | undefined {
  const processors = outlineOf(sections).entries.filter(({ kind }) => kind === PROCESSOR);
  const modules = processors.map(({ body }) => String(body.module)).filter((module) => path.extname(module));
  return [path.resolve(folder, 'processors'), path.resolve(folder)].find((candidate) =>
    modules.some((module) => existsSync(path.join(candidate, module))),
  );
}
