import { lstatSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { writeWhole } from './write-whole.js';

function earlierExport() {
  const folder = mkdtempSync(path.join(tmpdir(), 'tidegate-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = path.join(folder, 'rows.csv');
  writeFileSync(file, 'earlier');
  return { folder, file };
}

async function* content(failure?: Error) {
  yield 'later';
  if (failure) throw failure;
}

test('a write that fails leaves the earlier file, and nothing else', async () => {
  const { folder, file } = earlierExport();
  await expect(writeWhole(file, content(new Error('cut')))).rejects.toThrow('cut');
  expect([readdirSync(folder), readFileSync(file, 'utf8')]).toEqual([['rows.csv'], 'earlier']);
});

test('a link is written through, and stays a link', async () => {
  const { folder, file } = earlierExport();
  const link = path.join(folder, 'link');
  symlinkSync(file, link);
  await writeWhole(link, content());
  expect([lstatSync(link).isSymbolicLink(), readFileSync(file, 'utf8')]).toEqual([true, 'later']);
});
