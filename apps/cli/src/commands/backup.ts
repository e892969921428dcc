import { statSync } from 'node:fs';
import path from 'node:path';
import { backUp, DataFolder, describeAccess, restore, type RestoreOptions } from '#clients/local-stack';
import { shellWord, TidegateError } from '#core/base';
import { readSettings, type Settings } from '#platform/settings';
import type { CliCommand, Run } from '../cli-command.js';
import { untilInterrupted } from '../interrupts.js';
import { lines } from '../output.js';

const OWN_SERVERS = { kafka: 'Kafka', postgres: 'Postgres' };

export function addBackupCommands(program: CliCommand): void {
  program
    .verb('backup <file>', 'Write the hub of `tidegate up`, running or not, to one file', 'hub.tar.gz')
    .run(async ({ settings }: Run, file: string) => {
      const { parts } = await backUp(localFolder(settings), path.resolve(file), untilInterrupted());
      const size = Math.ceil(statSync(file).size / 1000).toLocaleString('en');
      return lines(
        `Wrote ${file}, ${size} KB. It holds every key of the hub, unencrypted.`,
        ...lackedBy(parts).map((name) => `It holds nothing of your own ${name}: see docs/guide/backup.md.`),
      );
    });

  program
    .verb('restore <file>', 'Make a new data folder from a backup', 'hub.tar.gz --data restored')
    .option('--replaces <dir>', 'the data folder of the hub that it replaces (default: where the backup was made)')
    .option('--as-it-was', 'revive the keys, devices, policies and CAs that that hub has withdrawn since')
    .run(async ({ settings, options: { replaces, asItWas = false } }: Run<RestoreOptions>, file: string) => {
      const folder = localFolder(settings);
      const choices = { replaces, asItWas, usualFolder: readSettings().data };
      const { createdAt, parts, replaced } = await restore(folder, path.resolve(file), untilInterrupted(), choices);
      return lines(
        `Restored the hub of ${createdAt} to ${folder.root}.`,
        describeAccess(replaced, asItWas),
        ...lackedBy(parts).map((name) => `Restore your own ${name} before the start: see docs/guide/backup.md.`),
        `Start it with the settings that it had:\n  npx tidegate up --data ${shellWord(folder.root)}`,
      );
    });
}

const lackedBy = (parts: readonly string[]) =>
  Object.entries(OWN_SERVERS).flatMap(([part, name]) => (parts.includes(part) ? [] : [name]));

function localFolder({ url, data }: Settings): DataFolder {
  if (!url) return new DataFolder(data);
  throw new TidegateError(
    'backup.unsupported',
    'This works on a data folder, and TIDEGATE_URL names a hub elsewhere.',
    'Run it on the machine of `tidegate up`, with --data. For Compose and Kubernetes, see docs/guide/backup.md.',
  );
}
