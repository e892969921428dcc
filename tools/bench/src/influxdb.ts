import assert from 'node:assert/strict';
import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { sum } from '#core/base';
import { PACKAGE_ROOT } from '#platform/settings';
import { eventually, freePort } from '#testing';
import { SETTLING_SECONDS } from './history-stores.js';
import { csvCells, type Answer, type History, type HistoryStore, type Span } from './history.js';
import { exchange, sendAll } from './http.js';

const PROGRAM = path.join(PACKAGE_ROOT, 'node_modules/.bin/influxd');

/** It listens on loopback and reports to nobody. It compacts within seconds, so that its size is that of old data. */
const configOf = (folder: string, httpPort: number, backupPort: number) => `
reporting-disabled = true
reporting-enabled = false
bind-address = "127.0.0.1:${backupPort}"
[meta]
dir = "${folder}/meta"
[data]
dir = "${folder}/data"
wal-dir = "${folder}/wal"
query-log-enabled = false
cache-snapshot-write-cold-duration = "5s"
compact-full-write-cold-duration = "10s"
[monitor]
store-enabled = false
[http]
bind-address = "127.0.0.1:${httpPort}"
log-enabled = false
[logging]
level = "error"
suppress-logo = true
`;

/** This is Debian's InfluxDB, which is unpacked at its first use. */
export class InfluxDb {
  static async start(): Promise<InfluxDb> {
    if (!fs.existsSync(PROGRAM))
      execFileSync('bash', ['tools/setup/unpack.sh', 'influxdb', 'bin/influxd'], {
        cwd: PACKAGE_ROOT,
        stdio: ['ignore', 2, 2],
      });
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'tidegate-influxdb-'));
    const config = path.join(folder, 'influxdb.conf');
    const port = await freePort();
    fs.writeFileSync(config, configOf(folder, port, await freePort()));
    const child = spawn(PROGRAM, ['-config', config], { stdio: ['ignore', 2, 2] });
    const server = new InfluxDb(`http://127.0.0.1:${port}`, folder, child);
    await eventually(() => exchange(`${server.url}/ping`, {})).catch(async (error) => {
      await server.stop();
      throw error;
    });
    return server;
  }

  private constructor(
    readonly url: string,
    readonly folder: string,
    private readonly child: ChildProcess,
  ) {}

  async stop(): Promise<void> {
    if (this.child.kill()) await once(this.child, 'exit');
    fs.rmSync(this.folder, { recursive: true, force: true });
  }
}

export class InfluxStore implements HistoryStore {
  readonly #database: string;

  constructor(
    private readonly server: InfluxDb,
    private readonly history: History,
  ) {
    this.#database = `history${history.readings}`;
  }

  async fill(): Promise<void> {
    await this.#ask(`CREATE DATABASE ${this.#database}`);
    await sendAll(this.history.batches(), (batch) => {
      const lines = batch.map(({ sensor, atMs, value }) => `readings,sensor=${sensor} value=${value} ${atMs}`);
      return exchange(`${this.server.url}/write?db=${this.#database}&precision=ms`, {}, lines.join('\n'));
    });
  }

  settledBytes(): Promise<number> {
    return eventually(() => {
      assert.equal(sum(this.#files('wal').map(({ bytes }) => bytes)), 0, 'InfluxDB has readings in its log.');
      const files = this.#files('data');
      const shards = files.filter(({ name }) => name.includes('.tsm')).map(({ name }) => path.dirname(name));
      assert.equal(shards.length, new Set(shards).size, 'InfluxDB has not compacted each shard into one file.');
      return sum(files.map(({ bytes }) => bytes));
    }, SETTLING_SECONDS);
  }

  sums(minutes: number): Promise<Answer> {
    return this.#grouped('sum(value)', this.history, minutes);
  }

  chart(sensor: string, span: Span, minutes: number): Promise<Answer> {
    return this.#grouped('min(value), mean(value), max(value)', span, minutes, `AND sensor = '${sensor}'`);
  }

  lastValues(): Promise<Answer> {
    return this.#ask('SELECT last(value) FROM readings GROUP BY sensor');
  }

  #grouped(aggregates: string, { fromMs, toMs }: Span, minutes: number, more = ''): Promise<Answer> {
    return this.#ask(`SELECT ${aggregates} FROM readings WHERE time >= ${fromMs}ms AND time < ${toMs}ms ${more}
                      GROUP BY sensor, time(${minutes}m) fill(none)`);
  }

  async #ask(q: string): Promise<Answer> {
    const query = new URLSearchParams({ db: this.#database, epoch: 'ms', q }).toString();
    const csv = await exchange(`${this.server.url}/query?${query}`, { accept: 'application/csv' }, '');
    return () =>
      csvCells(csv).map(([, tag = '', time, ...values]) => [
        tag.replace('sensor=', ''),
        Number(time),
        ...values.map(Number),
      ]);
  }

  /** Its files of series are mostly holes, so a file counts by the blocks that it takes. */
  #files(kind: 'data' | 'wal'): { name: string; bytes: number }[] {
    const folder = path.join(this.server.folder, kind, this.#database);
    return fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }).flatMap((name) => {
      const file = fs.statSync(path.join(folder, name));
      return file.isFile() ? { name, bytes: Math.min(file.size, file.blocks * 512) } : [];
    });
  }
}
