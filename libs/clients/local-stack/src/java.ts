import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { homebrewFolders, type Program } from './programs.js';

/** Under the plain C locale, Java cannot start in a folder whose name is not ASCII. */
const LOCALE = { LC_ALL: 'C.UTF-8' };

/** Each is asked for its version, since macOS has a `java` on the PATH that only fails. */
function findJavaFolder(): string | undefined {
  const { PATH = '', JAVA_HOME } = process.env;
  const folders = [
    ...PATH.split(path.delimiter),
    ...(JAVA_HOME ? [path.join(JAVA_HOME, 'bin')] : []),
    ...homebrewFolders(/^openjdk(@\d+)?$/),
  ];
  return folders
    .map((folder) => path.resolve(folder))
    .find((folder) => {
      const { stderr } = spawnSync(path.join(folder, 'java'), ['-version']);
      return Number(/version "(\d+)/.exec(String(stderr))?.[1]) >= 17;
    });
}

export const JAVA_PROGRAM: Program = {
  name: 'Java 17 or later',
  apt: ['openjdk-21-jre-headless', 'openjdk-17-jre-headless'],
  brew: 'openjdk',
  isInstalled: () => findJavaFolder() !== undefined,
};

/** In it, the command `java` is one that can run Kafka, also for Maven. */
export function javaEnvironment(): NodeJS.ProcessEnv {
  const PATH = [findJavaFolder(), process.env.PATH].filter(Boolean).join(path.delimiter);
  return { ...process.env, ...LOCALE, PATH };
}
