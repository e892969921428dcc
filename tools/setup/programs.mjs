// Installs the programs that the tests and the benchmark run.
import { execFileSync } from 'node:child_process';
import { ensurePrograms, findProgram, KAFKA_PROGRAMS, kafkaJars, POSTGRES_PROGRAM } from '#clients/local-stack';
import { errorText } from '#core/base';

const program = (command, apt, brew = apt) => ({
  name: command,
  apt: [apt],
  brew,
  isInstalled: () => findProgram(command, ['/usr/sbin']) !== undefined,
});

/** Debian would start these as services, so there they are unpacked instead. */
const servers = [program('promtool', 'promtool', 'prometheus'), program('pgbouncer', 'pgbouncer')];
const forTests = [
  program('mosquitto_pub', 'mosquitto-clients', 'mosquitto'),
  program('kcat', 'kcat'),
  program('ps', 'procps'),
  ...(findProgram('apt-get') ? [] : servers),
  ...(process.env.CHROMIUM ? [] : [program('chromium', 'chromium')]),
];
const forBenchmark = process.argv.includes('--bench') ? [program('mosquitto', 'mosquitto')] : [];

try {
  ensurePrograms([...KAFKA_PROGRAMS, POSTGRES_PROGRAM, ...forTests, ...forBenchmark], console.log);
  for (const { name, isInstalled } of servers) {
    if (!isInstalled()) execFileSync('bash', [`tools/setup/${name}.sh`], { stdio: 'inherit' });
  }
  await kafkaJars(console.log);
} catch (error) {
  console.error(errorText(error));
  process.exitCode = 1;
}
