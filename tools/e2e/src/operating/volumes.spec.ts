import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { fromRoot } from './monitoring-files.js';

/** As Docker mounts them. */
function emptyVolumes() {
  const hub = fs.mkdtempSync(path.join(os.tmpdir(), 'tidegate-volumes-'));
  onTestFinished(() => fs.rmSync(hub, { recursive: true }));
  for (const name of ['kafka', 'postgres', 'secrets']) fs.mkdirSync(path.join(hub, name), { mode: 0o755 });
  const run = (verb, input) => {
    const env = { ...process.env, HUB_VOLUMES: hub };
    const { status, stdout, stderr } = spawnSync(fromRoot('tools/docker/tidegate-volumes'), [verb], { env, input });
    return { status, stdout, stderr: String(stderr) };
  };
  return { at: (file) => path.join(hub, file), run };
}

const refusal = (words) => ({ status: 1, stderr: expect.stringContaining(words) });

test("Compose's volumes are saved only at rest, and restored with their modes, but never over a hub", () => {
  const [old, fresh] = [emptyVolumes(), emptyVolumes()];
  expect(old.run('save')).toMatchObject(refusal('no hub'));
  for (const file of ['secrets/secrets.json', 'postgres/postmaster.pid']) fs.writeFileSync(old.at(file), 'kept');
  expect(old.run('save')).toMatchObject(refusal('Postgres is running'));

  fs.rmSync(old.at('postgres/postmaster.pid'));
  fs.chmodSync(old.at('postgres'), 0o700);
  const archive = old.run('save').stdout;
  expect(fresh.run('restore', archive)).toMatchObject({ status: 0 });
  expect(fs.readFileSync(fresh.at('secrets/secrets.json'), 'utf8')).toBe('kept');
  expect(fs.statSync(fresh.at('postgres')).mode & 0o777).toBe(0o700);
  expect(fresh.run('restore', archive)).toMatchObject(refusal('never overwrites'));
});
