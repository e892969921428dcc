import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { assertWellFormed } from './before-start.js';
import { readHubFile } from './read.js';

function folderWith(files) {
  const folder = mkdtempSync(path.join(os.tmpdir(), 'tidegate-read-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) writeFileSync(path.join(folder, name), text);
  return folder;
}

test('the sections of a folder are joined, and a fault leads back to its file and line', async () => {
  const folder = folderWith({
    'a.yaml': 'streams: [a, b]',
    'b.yml': 'streams:\n- c\n- name: d\n  partitions: 0',
    '.c.yaml': '[',
  });
  const file = await readHubFile(folder);
  expect(file.sections.streams).toEqual(['a', 'b', 'c', { name: 'd', partitions: 0 }]);
  expect(() => assertWellFormed(file)).toThrow(/b\.yml:4: partitions: Expected at least 1\.\nThe file has 1 fault/);
});

test('secrets and texts are filled in, and nothing else is', async () => {
  vi.stubEnv('FROM_SHELL', 'shell');
  const folder = folderWith({
    'hub.yaml': `policies: [{name: p, key: {file: key.txt}, secondaryKey: {env: FROM_SHELL}}]
devices: [{id: a, key: {env: FROM_FILE}, tags: {site: {env: prod}}, modules: [{id: m, key: {env: HUB_SECRET_X}}]}]`,
    'key.txt': 'key\n',
    'secrets.json': '{"FROM_FILE": "file", "FROM_SHELL": "outranked"}',
  });
  expect(await readHubFile(folder, path.join(folder, 'secrets.json'))).toMatchObject({
    keptSecrets: 1,
    sections: {
      policies: [{ key: 'key', secondaryKey: 'shell' }],
      devices: [{ key: 'file', tags: { site: { env: 'prod' } }, modules: [{ key: { env: 'HUB_SECRET_X' } }] }],
    },
  });
});

test.each([
  ['devices: [{id: a, key: {env: NOT_THERE}}]', /hub.yaml:1: key: The environment variable NOT_THERE is not set/],
  ['jobs: [{name: j, outputs: {o: {webhook: {url: u, headers: {a: {file: f}}}}}}]', /a: There is no file/],
  ['jobs: [{name: j, inputs: {r: {file: r.csv}}}]', /r: There is no file/],
  ['\ndevice: []', /hub.yaml:2: device: .*Did you mean "devices"/],
  ['', /Expected sections/],
])('%j is refused', (text, fault) => expect(readHubFile(folderWith({ 'hub.yaml': text }))).rejects.toThrow(fault));

test('a folder with no YAML is refused', () =>
  expect(readHubFile(folderWith({}))).rejects.toThrow(/no .yaml or .yml file/));
