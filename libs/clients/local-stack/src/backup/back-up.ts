import { closeSync, existsSync, fsyncSync, mkdirSync, openSync, readdirSync, renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import { TidegateError } from '#core/base';
import { VERSION, writePrivateFile } from '#platform/settings';
import type { StepError } from '../daemon.js';
import type { DataFolder } from '../data-folder.js';
import { identify } from '../process-identity.js';
import { endOrphans, readRunningStack } from '../status.js';
import { ARCHIVE_FORMAT, hasContent, HUB_PARTS, MANIFEST, runTar, type HubPart, type Manifest } from './archive.js';
import { snapshot } from './snapshot.js';

/** When Kafka deletes a file that the snapshot links to, tar takes the new count of links for a change. */
const ONLY_UNLINKED = /^(tar: kafka\/.*: file changed as we read it\n?)+$/;

/** Writes the hub, running or stopped, to a new file. */
export async function backUp(folder: DataFolder, archive: string, signal: AbortSignal): Promise<Manifest> {
  assertPossible(folder, archive);
  const running = readRunningStack(folder);
  if (folder.holder && !running?.started)
    throw new TidegateError('backup.conflict', `Tidegate is starting or stopping on ${folder.root}.`, 'Try again.');

  // The lock keeps a start from changing the files while they are read.
  if (!running) folder.lock();
  const staging = folder.path('run', `backup.${process.pid}`);
  try {
    removeAbandonedStaging(folder);
    mkdirSync(staging, { mode: 0o700 });
    const createdAt = new Date().toISOString();
    if (running) await snapshot(folder, running.processes, staging, signal);
    else await endOrphans(folder);

    const homeOf = (part: HubPart) => (running && (part === 'kafka' || part === 'postgres') ? staging : folder.root);
    const parts = HUB_PARTS.filter((part) => hasContent(path.join(homeOf(part), part)));
    const manifest = { format: ARCHIVE_FORMAT, release: VERSION, createdAt, source: folder.root, parts };
    writePrivateFile(path.join(staging, MANIFEST), JSON.stringify(manifest, null, 2));
    // With "/.", a part that is a link to another disk gives its content.
    const members = parts.flatMap((part) => ['-C', homeOf(part), `${part}/.`]);
    await pack(archive, ['-C', staging, MANIFEST, ...members], signal);
    return manifest;
  } finally {
    rmSync(staging, { recursive: true, force: true });
    if (!running) folder.unlock();
  }
}

function assertPossible(folder: DataFolder, archive: string): void {
  if (!existsSync(folder.path('secrets', 'secrets.json')))
    throw new TidegateError(
      'hub.not_found',
      `There is no hub in ${folder.root}.`,
      'Point to its folder with --data. For Compose and Kubernetes, see docs/guide/backup.md.',
    );
  if (existsSync(archive)) throw new TidegateError('backup.exists', `${archive} exists already.`, 'Give a new name.');
  if (!existsSync(path.dirname(archive)))
    throw new TidegateError('folder.not_found', `There is no folder ${path.dirname(archive)}.`, 'Create it first.');
  if (HUB_PARTS.some((part) => archive.startsWith(folder.path(part) + path.sep)))
    throw new TidegateError('backup.invalid', `${archive} would be inside itself.`, 'Put it outside the data folder.');
}

/** What a killed backup left would keep deleted segments on the disk. */
function removeAbandonedStaging(folder: DataFolder): void {
  for (const name of readdirSync(folder.path('run'))) {
    const pid = Number(/^backup\.(\d+)$/.exec(name)?.[1]);
    if (pid && (pid === process.pid || !identify(pid).started)) rmSync(folder.path('run', name), { recursive: true });
  }
}

/** The file is private from its first byte, and gets its name only once it is whole. */
async function pack(archive: string, members: readonly string[], signal: AbortSignal): Promise<void> {
  const draft = `${archive}.${process.pid}.new`;
  const descriptor = openSync(draft, 'wx', 0o600);
  try {
    // The fastest level is several times as fast as the default, for a little more size.
    const args = ['--use-compress-program=gzip -1', '-cf', draft, ...members];
    await runTar(`write ${archive}`, args, signal).catch((error: StepError) => {
      if (!ONLY_UNLINKED.test(error.output)) throw error;
    });
    fsyncSync(descriptor);
    renameSync(draft, archive);
  } finally {
    closeSync(descriptor);
    rmSync(draft, { force: true });
  }
}
