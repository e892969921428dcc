import { statSync } from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import { backUp, DataFolder, restore, type RestoreOptions } from '#clients/local-stack';
import { TidegateError } from '#core/base';
import { settingsFor, verb, type CommonOptions } from '../define.js';
import { untilInterrupted } from '../interrupts.js';
import { say, shellWord } from '../output.js';
import { describeAccess } from '../restored-access.js';

const OUTSIDE = { kafka: 'Kafka', postgres: 'Postgres' };

export function addBackupCommands(program: Command): void {
  verb(
    program,
    'backup <file>',
    'Write the hub of `tidegate up`, running or not, to one file',
    'backup hub.tar.gz',
  ).action(async (file: string, options: CommonOptions) => {
    const { parts } = await backUp(localFolder(options), path.resolve(file), untilInterrupted());
    say(
      `Wrote ${file}, ${Math.ceil(statSync(file).size / 1000).toLocaleString('en')} KB. It holds every key of the hub, unencrypted.`,
    );
    for (const name of lackedBy(parts)) say(`It holds nothing of your own ${name}: see docs/guide/backup.md.`);
  });

  verb(program, 'restore <file>', 'Make a new data folder from a backup', 'restore hub.tar.gz --data restored')
    .option('--replaces <dir>', 'the data folder of the hub that it replaces (default: where the backup was made)')
    .option('--as-it-was', 'revive the keys, devices, policies and CAs that that hub has withdrawn since')
    .action(async (file: string, options: CommonOptions & RestoreOptions) => {
      const folder = localFolder(options);
      const { replaces, asItWas = false } = options;
      const choices = { replaces, asItWas, usualFolder: settingsFor({}).data };
      const { createdAt, parts, replaced } = await restore(folder, path.resolve(file), untilInterrupted(), choices);
      say(`Restored the hub of ${createdAt} to ${folder.root}.`);
      say(describeAccess(replaced, asItWas));
      for (const name of lackedBy(parts)) say(`Restore your own ${name} before the start: see docs/guide/backup.md.`);
      say(`Start it with the settings that it had:\n  npx tidegate up --data ${shellWord(folder.root)}`);
    });
}

const lackedBy = (parts: readonly string[]) =>
  Object.entries(OUTSIDE).flatMap(([part, name]) => (parts.includes(part) ? [] : [name]));

function localFolder(options: CommonOptions): DataFolder {
  const { url, data } = settingsFor(options);
  if (!url) return new DataFolder(data);
  throw new TidegateError(
    'backup.unsupported',
    'This works on a data folder, and TIDEGATE_URL names a hub elsewhere.',
    'Run it on the machine of `tidegate up`, with --data. For Compose and Kubernetes, see docs/guide/backup.md.',
  );
}
