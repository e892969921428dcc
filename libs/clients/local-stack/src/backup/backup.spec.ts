import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { DataFolder } from '../data-folder.js';
import { loadSecrets } from '../provisioning/secrets.js';
import { backUp } from './back-up.js';
import { copyOpenSegments, linkLog } from './kafka-log.js';
import { restore } from './restore.js';

const { signal } = new AbortController();
let root, hub, target, archive;

function write(file, text) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
}

beforeEach(() => {
  root = fs.mkdtempSync(path.join(os.tmpdir(), 'tidegate backup é-'));
  [hub, target] = ['hub', 'target'].map((name) => new DataFolder(path.join(root, name)));
  archive = path.join(root, 'hub.tar.gz');
  hub.create();
  loadSecrets(hub.path('secrets'));
  write(hub.path('kafka', 'log/events'), 'events');
});
afterEach(() => fs.rmSync(root, { recursive: true }));

test('only its owner can read an archive, or the secrets that come out of it', async () => {
  expect(await backUp(hub, archive, signal)).toMatchObject({ format: 1, parts: ['kafka', 'secrets'] });
  await restore(target, archive, signal);
  expect(loadSecrets(target.path('secrets'))).toEqual(loadSecrets(hub.path('secrets')));
  for (const file of [archive, target.path('secrets'), target.path('secrets', 'secrets.json')])
    expect(fs.statSync(file).mode & 0o077, file).toBe(0);
});

test('a folder that is a link to another disk is backed up with its content', async () => {
  fs.renameSync(hub.path('kafka'), path.join(root, 'disk'));
  fs.symlinkSync(path.join(root, 'disk'), hub.path('kafka'));
  await backUp(hub, archive, signal);
  fs.rmSync(path.join(root, 'disk'), { recursive: true });
  await restore(target, archive, signal);
  expect(fs.readFileSync(target.path('kafka', 'log/events'), 'utf8')).toBe('events');
});

test('neither an archive nor a hub is overwritten', async () => {
  await backUp(hub, archive, signal);
  await expect(backUp(hub, archive, signal)).rejects.toThrow('exists already');
  write(hub.path('kafka', 'log/events'), 'later events');
  await expect(restore(hub, archive, signal)).rejects.toThrow('never overwrites a hub');
  expect(fs.readFileSync(hub.path('kafka', 'log/events'), 'utf8')).toBe('later events');
});

function repack(manifest) {
  write(path.join(hub.root, 'backup.json'), JSON.stringify(manifest));
  execFileSync('tar', ['-czf', archive, '-C', hub.root, 'backup.json', 'secrets']);
}

test.each([
  ['is cut short', () => fs.truncateSync(archive, fs.statSync(archive).size - 4), 'not a whole backup'],
  ['is text', () => write(archive, 'hello'), 'not a whole backup'],
  ['lacks a folder', () => repack({ format: 1, parts: ['kafka', 'secrets'] }), 'not a whole backup'],
  ['is of a newer release', () => repack({ format: 2 }), 'has format 2, which a newer release wrote'],
])('an archive that %s is refused, and leaves nothing', async (_, damage, refusal) => {
  await backUp(hub, archive, signal);
  damage();
  await expect(restore(target, archive, signal)).rejects.toThrow(refusal);
  expect(fs.readdirSync(target.root, { recursive: true })).toEqual(['run']);
});

test('a snapshot of the log has what it held then, whatever Kafka appends or deletes', async () => {
  const [live, copy] = [hub.path('kafka', 'live/topic-0'), path.join(root, 'copy/topic-0')];
  for (const name of ['0.log', '0.index', '7.log', '7.index', '7.timeindex']) write(path.join(live, name), name);
  const open = linkLog(path.dirname(live), path.dirname(copy));
  fs.appendFileSync(path.join(live, '7.log'), ' and more');
  fs.rmSync(path.join(live, '0.log'));
  await copyOpenSegments(open);
  const contents = fs.readdirSync(copy).map((name) => fs.readFileSync(path.join(copy, name), 'utf8'));
  expect(contents.sort()).toEqual(['0.index', '0.log', '7.log']);
  expect(fs.readFileSync(path.join(live, '7.log'), 'utf8')).toBe('7.log and more');
});
