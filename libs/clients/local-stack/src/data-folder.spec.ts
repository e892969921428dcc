import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { DataFolder } from './data-folder.js';

test("git takes a user's processors from the folder, and no key", () => {
  const project = mkdtempSync(path.join(tmpdir(), 'tidegate-'));
  onTestFinished(() => rmSync(project, { recursive: true }));
  const git = (...args) => execFileSync('git', ['-C', project, ...args], { encoding: 'utf8', stdio: 'pipe' });
  const folder = new DataFolder(path.join(project, 'hub'));
  folder.create();
  for (const part of ['secrets', 'tls', 'postgres', 'run', 'processors']) writeFileSync(folder.path(part, 'a'), '');
  git('init');
  git('add', '.');
  expect(git('ls-files')).toBe('hub/.gitignore\nhub/processors/a\n');
});
