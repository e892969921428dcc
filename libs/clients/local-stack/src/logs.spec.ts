import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openLog, trimLogs } from './logs.js';

test('a large log is set aside, and its writer goes on at the start of the same file', () => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'tidegate-logs-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const [large, small] = ['large.log', 'small.log'].map((name) => openLog(path.join(folder, name)));
  fs.writeSync(large, Buffer.alloc(21 * 2 ** 20));
  fs.writeSync(small, 'kept');
  trimLogs(folder);
  fs.writeSync(large, 'new');
  const sizes = fs.readdirSync(folder).map((name) => [name, fs.statSync(path.join(folder, name)).size]);
  expect(Object.fromEntries(sizes)).toEqual({ 'large.log': 3, 'large.log.old': 21 * 2 ** 20, 'small.log': 4 });
});
