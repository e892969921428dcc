import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { kafkaTokenKeys } from '#credentials';
import { kafkaProperties, writePrivateFile, type Secrets, KAFKA_TOKEN_LOGGER } from '#provisioning';
import { PACKAGE_ROOT } from '#settings';
import { runStep, spawnDaemon } from './daemon.js';
import type { DataFolder } from './data-folder.js';
import { findProgram, type Program } from './programs.js';
import type { Recipe } from './supervised.js';

const POM = path.join(PACKAGE_ROOT, 'tools/kafka/pom.xml');

/** Under the plain C locale, Java cannot start in a folder whose name is not ASCII. */
const env = { ...process.env, LC_ALL: 'C.UTF-8' };

function jarFolder(): string {
  const version = createHash('sha256').update(readFileSync(POM)).digest('hex').slice(0, 12);
  return path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'), 'tidegate', `kafka-${version}`);
}

export const KAFKA_PROGRAMS: readonly Program[] = [
  {
    name: 'Java 17 or later',
    apt: ['openjdk-21-jre-headless', 'openjdk-17-jre-headless'],
    brew: 'openjdk',
    isInstalled: () => Number(/version "(\d+)/.exec(String(spawnSync('java', ['-version']).stderr))?.[1]) >= 17,
  },
  {
    name: 'Maven',
    apt: ['maven'],
    brew: 'maven',
    isInstalled: () => existsSync(jarFolder()) || findProgram('mvn') !== undefined,
  },
];

/** Fetched once for each user. Maven knows the user's mirrors and proxies. */
export async function kafkaJars(say: (line: string) => void, signal?: AbortSignal): Promise<string> {
  const folder = jarFolder();
  if (existsSync(folder)) return folder;
  say(`Fetching Kafka with Maven into ${folder}. This happens once.`);
  mkdirSync(path.dirname(folder), { recursive: true });
  const draft = mkdtempSync(`${folder}.`);
  try {
    const goal = 'org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies';
    const args = ['-q', '-B', '-f', POM, goal, `-DoutputDirectory=${draft}`];
    await runStep('fetch Kafka', 'mvn', args, { cwd: draft, env, signal });
    if (!existsSync(folder)) renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return folder;
}

interface KafkaSetup {
  readonly folder: DataFolder;
  readonly secrets: Secrets;
  readonly jars: string;
  readonly port: number;
  readonly controllerPort: number;
  readonly readers: { readonly host: string; readonly port: number; readonly tokenKey: string };
  readonly signal: AbortSignal;
}

export async function prepareKafka({
  folder,
  secrets,
  jars,
  port,
  controllerPort,
  readers: { tokenKey, ...address },
  signal,
}: KafkaSetup): Promise<Recipe> {
  // Paths are relative, since a properties file cannot hold every folder name as it is.
  const cwd = folder.path('kafka');
  // Kafka takes no relative URL, and decodes no escapes in an absolute one.
  const keysUrl = `file://${process.platform === 'linux' ? '/proc/self/cwd' : cwd}/token-keys.json`;
  const readers = { ...address, certificateFile: '../tls/server.pem', keysUrl };
  const broker = { bindAddress: '127.0.0.1', host: '127.0.0.1', port, controllerPort, logFolder: 'log', readers };
  writePrivateFile(path.join(cwd, 'token-keys.json'), kafkaTokenKeys(tokenKey));
  writePrivateFile(path.join(cwd, 'server.properties'), kafkaProperties(broker, secrets));
  const java = [
    '-cp',
    path.join(jars, '*'),
    `-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=${readers.keysUrl}`,
    `-Dorg.slf4j.simpleLogger.log.${KAFKA_TOKEN_LOGGER}=error`,
    '-Dorg.slf4j.simpleLogger.showDateTime=true',
    '-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd HH:mm:ss',
  ];

  if (!existsSync(path.join(cwd, 'log/meta.properties'))) {
    const format = ['kafka.tools.StorageTool', 'format', '-t', secrets.kafkaClusterId, '-c', 'server.properties'];
    await runStep("format Kafka's log", 'java', ['-XX:TieredStopAtLevel=1', ...java, ...format], { cwd, env, signal });
  }
  const options = { cwd, env, logFile: folder.path('logs', 'kafka.log'), stopSignal: 'SIGTERM' } as const;
  // The JVM's counters would be sampled twenty times a second, also when it is idle.
  const jvm = ['-Xms256m', '-Xmx1g', '-XX:+ExitOnOutOfMemoryError', '-XX:-UsePerfData'];
  const args = [...jvm, ...java, 'kafka.Kafka', 'server.properties'];
  return { name: 'kafka', port, ...options, spawn: () => spawnDaemon('java', args, options) };
}
