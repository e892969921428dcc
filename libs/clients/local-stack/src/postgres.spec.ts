import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { DataFolder } from './data-folder.js';
import { preparePostgres } from './postgres.js';

test("Homebrew's Postgres is found off the PATH, and gets a locale where the user has none", async () => {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'tidegate-postgres-'));
  onTestFinished(() => {
    vi.unstubAllEnvs();
    fs.rmSync(root, { recursive: true });
  });
  // Postgres has a user of its own if the tests run as root.
  fs.chmodSync(root, 0o755);
  const bin = path.join(root, 'opt/postgresql@99/bin');
  fs.mkdirSync(bin, { recursive: true });
  fs.writeFileSync(path.join(bin, 'initdb'), '#!/bin/sh\necho "initdb (PostgreSQL) 99.1"\n', { mode: 0o755 });
  fs.writeFileSync(path.join(bin, 'postgres'), '#!/bin/sh\necho "locale: $LC_ALL"\n', { mode: 0o755 });
  const folder = new DataFolder(path.join(root, 'hub'));
  folder.create();
  fs.mkdirSync(folder.path('postgres', 'data'));
  fs.writeFileSync(folder.path('postgres', 'data/PG_VERSION'), '99\n');
  vi.stubEnv('HOMEBREW_PREFIX', root);
  for (const name of ['LANG', 'LC_ALL']) vi.stubEnv(name, undefined);

  const launch = await preparePostgres(folder, {}, 1);
  await once(launch.spawn(), 'exit');
  expect(fs.readFileSync(launch.logFile, 'utf8')).toBe('locale: C\n');
});
