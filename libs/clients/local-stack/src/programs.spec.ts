import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ensurePrograms } from './programs.js';

/** A machine whose package manager only notes what it is asked. */
function machine({ uid, sudoWorks }) {
  const bin = fs.mkdtempSync(path.join(os.tmpdir(), 'tidegate-programs-'));
  const calls = path.join(bin, 'calls');
  const script = (name, body) => fs.writeFileSync(path.join(bin, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  script('apt-get', `echo "$*" >> ${calls}`);
  script('apt-cache', '[ "$2" = java-17 ]');
  script('sudo', sudoWorks ? 'shift; exec "$@"' : 'exit 1');
  vi.stubEnv('PATH', `${bin}:/usr/bin:/bin`);
  const getuid = vi.spyOn(process, 'getuid').mockReturnValue(uid);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    getuid.mockRestore();
    fs.rmSync(bin, { recursive: true });
  });
  const programs = [
    { name: 'Java', apt: ['java-21', 'java-17'], isInstalled: () => fs.existsSync(calls) },
    { name: 'Maven', apt: ['maven'], isInstalled: () => true },
  ];
  return { programs, calls };
}

test.each([{ uid: 0 }, { uid: 1000, sudoWorks: true }])(
  'says what it will install, and installs it, for %j',
  (user) => {
    const { programs, calls } = machine(user);
    const say = vi.fn();
    ensurePrograms(programs, say);
    expect(say.mock.calls).toEqual([['Installing Java with apt-get.']]);
    expect(fs.readFileSync(calls, 'utf8')).toBe('-qq update\n-qq install -y --no-install-recommends java-17\n');
  },
);

test('gives the one line to run where it may not install', () => {
  const { programs, calls } = machine({ uid: 1000 });
  const remedy = 'Run: sudo apt-get update && sudo apt-get install -y java-17';
  expect(() => ensurePrograms(programs, vi.fn())).toThrow(
    expect.objectContaining({ message: 'Not installed: Java.', remedy }),
  );
  expect(fs.existsSync(calls)).toBe(false);
});
