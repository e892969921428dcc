import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { findProgram, javaEnvironment, kafkaJars } from '#clients/local-stack';
import { Hub } from '#testing';

const AWKWARD = `my hub, 100% #1 (é) 'a' "b" $c;&?`;

/** What differs on a Mac: the platform's name, a `java` that only fails, Homebrew's own beside it, and no LANG. */
async function mac(root) {
  const script = (file, body) => {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  };
  const java = findProgram('java', javaEnvironment().PATH.split(path.delimiter));
  script(path.join(root, 'brew/opt/openjdk/bin/java'), `exec '${java}' "$@"`);
  const commands = path.join(root, 'bin');
  script(path.join(commands, 'java'), 'echo "Unable to locate a Java Runtime." >&2; exit 1');
  for (const name of ['sh', 'ps', 'id', 'tar', 'gzip', 'sync', 'chown'])
    fs.symlinkSync(findProgram(name), path.join(commands, name));

  const jars = await kafkaJars(console.log);
  fs.mkdirSync(path.join(root, 'cache/tidegate'), { recursive: true });
  fs.symlinkSync(jars, path.join(root, 'cache/tidegate', path.basename(jars)));
  const platform = path.join(root, 'platform.mjs');
  // Only the command line is told, since packages choose their binaries by it.
  const isCommandLine = `process.argv[1].endsWith('tidegate.js')`;
  fs.writeFileSync(platform, `if (${isCommandLine}) Object.defineProperty(process, 'platform', { value: 'darwin' });`);
  return {
    PATH: commands,
    HOMEBREW_PREFIX: path.join(root, 'brew'),
    XDG_CACHE_HOME: path.join(root, 'cache'),
    NODE_OPTIONS: `--import=${platform}`,
    ...{ JAVA_HOME: undefined, LANG: undefined, LC_ALL: undefined },
  };
}

test.runIf(process.platform === 'linux')(
  'as on a Mac, a hub runs in a folder with an awkward name, and is restored into another',
  async () => {
    const root = fs.mkdtempSync(path.join(os.tmpdir(), 'tidegate-test-'));
    const [hub, restored] = [AWKWARD, `${AWKWARD} again`].map((name) => new Hub(path.join(root, name)));
    const { platform } = process;
    onTestFinished(async () => {
      await Promise.all([hub.down(), restored.down()]);
      vi.unstubAllEnvs();
      Object.defineProperty(process, 'platform', { value: platform });
      fs.rmSync(root, { recursive: true, force: true });
    });
    for (const [name, value] of Object.entries(await mac(root))) vi.stubEnv(name, value);
    // This process must recognise the hub's processes in the same way as the hub.
    Object.defineProperty(process, 'platform', { value: 'darwin' });

    fs.mkdirSync(hub.data);
    await hub.up({ env: { TZ: 'Asia/Tokyo' } });
    const [feed, copy] = [await hub.addStream(), await hub.addStream()];
    const copier = `export default { processEvents: (context, events) => events.forEach((event) => context.emit('${copy}', event.json())) };`;
    const processor = await hub.addProcessor(copier, { stream: feed, start: 'earliest' });
    await hub.post(`/api/streams/${feed}/events`, [{ n: 1 }]);
    await hub.caughtUp(processor);

    const archive = path.join(root, `${AWKWARD}.tar.gz`);
    expect(await hub.cli('backup', archive)).toMatchObject({ code: 0 });
    await hub.down();
    expect(await restored.cli('restore', archive)).toMatchObject({ code: 0 });
    await restored.up();
    expect(await restored.bodies(copy)).toEqual([{ n: 1 }]);
  },
);
