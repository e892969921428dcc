import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { must } from '#core/base';
import { PACKAGE_ROOT } from '#platform/settings';
import type { Hub } from '#testing';

const PROGRAMS = { flink: 'Statements.java', 'kafka-streams': 'TumblingAverage.java' };
type Name = keyof typeof PROGRAMS;

const fileOf = (name: Name, file: string) => path.join(PACKAGE_ROOT, 'tools/bench', name, file);

/** Fetched once for each user, as Kafka's are. */
function jarsOf(name: Name): string {
  const pom = fileOf(name, 'pom.xml');
  const version = createHash('sha256').update(readFileSync(pom)).digest('hex').slice(0, 12);
  const cache = process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache');
  const folder = path.join(cache, 'tidegate', `${name}-${version}`);
  if (existsSync(folder)) return folder;
  console.error(`Fetching ${name} with Maven into ${folder}. This happens once.`);
  const draft = `${folder}.draft`;
  mkdirSync(draft, { recursive: true });
  const goal = 'org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies';
  // Maven's output must stay out of what `--json` prints.
  execFileSync('mvn', ['-q', '-B', '-f', pom, goal, `-DoutputDirectory=${draft}`], { stdio: ['ignore', 2, 2] });
  renameSync(draft, folder);
  return folder;
}

/** A peer on every core. Its jobs share one JVM, so that later ones find it warm. */
export class JavaPeer {
  readonly #java;
  readonly #lines: AsyncIterator<string>;

  constructor(
    private readonly name: Name,
    hub: Hub,
  ) {
    const jvm = ['-Xmx3g', '-XX:+UseParallelGC', `-Djava.io.tmpdir=${hub.data}`];
    const program = ['-cp', path.join(jarsOf(name), '*'), fileOf(name, PROGRAMS[name])];
    const args = [String(os.availableParallelism()), path.join(hub.data, name)];
    this.#java = spawn('java', [...jvm, ...program, ...args], { stdio: ['pipe', 'pipe', 'inherit'] });
    this.#lines = createInterface(this.#java.stdout)[Symbol.asyncIterator]();
  }

  get pid(): number {
    return must(this.#java.pid, 'Java has started');
  }

  /** Resolves once the job runs. */
  async start(job: readonly string[]): Promise<{ finished: Promise<void> }> {
    this.#java.stdin.write(`${job.map((field) => field.replaceAll(/\s+/g, ' ')).join('\t')}\n`);
    await this.#says('started');
    return { finished: this.#says('finished') };
  }

  async stop(): Promise<void> {
    if (this.#java.kill('SIGKILL')) await once(this.#java, 'exit');
  }

  async #says(word: string): Promise<void> {
    assert.equal((await this.#lines.next()).value, word, `The job of ${this.name} has not ${word}.`);
  }
}
