import assert from 'node:assert/strict';
import { execFile, spawn, type ChildProcess, type ExecFileOptions } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import type { DefinitionView, Identity, PolicyView } from '#core/api';
import { BACKING_USER, loadSecrets, readRunningStack, stackStatus } from '#clients/local-stack';
import { exactJson } from '#core/base';
import { PACKAGE_ROOT } from '#platform/settings';
import { TestDefinition } from './definition.js';
import { TestDevice } from './device.js';
import { eventually, unique } from './helpers.js';
import { HubApi } from './hub-api.js';
import { TestJob } from './job.js';

export const BIN = path.join(PACKAGE_ROOT, 'bin/tidegate.js');

/** Runs a program to its end, whatever its exit code. */
export function run(command: string, args: string[], { input, ...options }: ExecFileOptions & { input?: string } = {}) {
  return new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve) => {
    const child = execFile(command, args, { maxBuffer: 2 ** 28, ...options }, (_, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout: String(stdout), stderr: String(stderr) }),
    );
    child.stdin!.on('error', () => {}).end(input);
  });
}

/** Holds the port of the offset's own number, so that hubs side by side never share an offset. */
export function freePortOffset(): Promise<number> {
  return eventually(async () => {
    // Two of a hub's ports are 300 apart, and no two by a multiple of this step.
    const offset = 17_000 + randomInt(30) * 200;
    await once(net.createServer().listen(offset, '127.0.0.1').unref(), 'listening');
    return offset;
  });
}

export interface HubOptions {
  readonly args?: string[];
  readonly env?: Record<string, string>;
  readonly bin?: string;
}

/** A real `tidegate up`, as a test drives it. */
export class Hub extends HubApi {
  static async start(options?: HubOptions): Promise<Hub> {
    const hub = new Hub(fs.mkdtempSync(path.join(os.tmpdir(), 'tidegate-test-')));
    await hub.up(options).catch(async (error) => {
      await hub.remove();
      throw error;
    });
    return hub;
  }

  portOffset: number | undefined;
  child: ChildProcess | undefined;
  /** The names of the definitions that `define` has made. */
  readonly defined: string[] = [];
  readonly #devices: TestDevice[] = [];

  async up({ args = [], env, bin = BIN }: HubOptions = {}): Promise<void> {
    this.portOffset ??= await freePortOffset();
    const output = fs.openSync(this.#outputFile, 'w');
    const words = [bin, 'up', '--data', this.data, '--port-offset', String(this.portOffset), ...args];
    const child = (this.child = spawn(process.execPath, words, {
      stdio: ['ignore', output, output],
      env: { ...process.env, ...env },
    }));
    await eventually(async () => child.exitCode ?? this.#assertReady(), 150);
    assert.equal(child.exitCode, null, `tidegate up ended:\n${this.output}`);
  }

  async ready(): Promise<this> {
    await eventually(() => this.#assertReady());
    return this;
  }

  async down(): Promise<void> {
    this.disconnectDevices();
    if (this.child?.kill()) await once(this.child, 'exit');
  }

  async remove(): Promise<void> {
    await this.down();
    try {
      if (this.status && fs.existsSync(this.#outputFile)) this.assertNoSecretLogged();
    } finally {
      fs.rmSync(this.data, { recursive: true, force: true });
    }
  }

  assertNoSecretLogged(): void {
    this.secrets.assertNoneLogged(this.status.ownerConnectionString, this.#outputFile);
  }

  get #outputFile(): string {
    return path.join(this.data, 'output.log');
  }

  disconnectDevices(): void {
    for (const device of this.#devices.splice(0)) device.disconnect();
  }

  get output(): string {
    return fs.readFileSync(this.#outputFile, 'utf8');
  }

  get kafka() {
    const { port } = readRunningStack(this.folder)!.processes.find(({ name }) => name === 'kafka')!;
    const sasl = {
      mechanism: 'plain',
      username: BACKING_USER,
      password: loadSecrets(this.folder.path('secrets')).kafkaPassword,
    } as const;
    const settings = [
      'security.protocol=sasl_plaintext',
      'sasl.mechanism=PLAIN',
      `sasl.username=${sasl.username}`,
      `sasl.password=${sasl.password}`,
    ];
    const brokers = [`127.0.0.1:${port}`];
    return {
      options: { brokers, sasl },
      kcatArgs: ['-b', brokers[0]!, ...settings.flatMap((setting) => ['-X', setting])],
    };
  }

  pids(service: string): number[] {
    return this.status.services.filter(({ name }) => name === service).map(({ pid }) => pid);
  }

  cli(...args: string[]) {
    return run(process.execPath, [BIN, ...args, '--data', this.data]);
  }

  async addDevice(id = unique('device')): Promise<TestDevice> {
    const device = new TestDevice(
      this,
      await this.call<Identity>('PUT', `/devices/${encodeURIComponent(id)}`, { deviceId: id }),
    );
    this.#devices.push(device);
    return device;
  }

  /** Gives the user name and password of a new policy for MQTT clients. */
  async addClientPolicy(topics: object = { publish: ['#'], subscribe: ['#'] }) {
    const { name, primaryKey } = await this.post<PolicyView>('/api/policies', { name: unique('clients'), topics });
    return { username: name, password: primaryKey };
  }

  /** It has a data set, unless `more` says otherwise. */
  async define(properties: readonly object[], more: object = {}): Promise<TestDefinition> {
    const body = { name: unique('Set').replace('-', '_'), dataSet: {}, properties, ...more };
    const view = await this.post<DefinitionView>('/api/definitions', exactJson(body));
    this.defined.push(view.name);
    return new TestDefinition(this, view);
  }

  async addStream(options?: object): Promise<string> {
    return (await this.post<{ name: string }>('/api/streams', { name: unique('stream').replace('-', '_'), ...options }))
      .name;
  }

  /** Unless the options say otherwise, `feed` and `output` are new streams. */
  async addJob(query: string, options?: object): Promise<TestJob> {
    const [name, feed, output] = [unique('job'), await this.addStream(), await this.addStream({ partitions: 1 })];
    const inputs = /\bfeed\b/.test(query) ? { feed: { stream: feed } } : undefined;
    const outputs = /\bINTO\b/.test(query) ? undefined : { output: { stream: output } };
    await this.post('/api/jobs', { name, query, inputs, outputs, ...options });
    return new TestJob(this, name, feed, output);
  }

  async connectedDevice(id?: string): Promise<TestDevice> {
    return (await this.addDevice(id)).connect();
  }

  /** It starts at the end of the stream, unless the options say otherwise. Returns its name. */
  async addProcessor(source: string, { extension = 'mjs', ...options }: { extension?: string } = {}): Promise<string> {
    const name = unique('processor');
    fs.writeFileSync(this.folder.path('processors', `${name}.${extension}`), source);
    await this.post('/api/processors', { name, module: `${name}.${extension}`, start: 'latest', ...options });
    return name;
  }

  async #assertReady(): Promise<void> {
    const running = readRunningStack(this.folder);
    assert.ok(running, 'The hub is not running.');
    this.status = await stackStatus(running);
    assert.ok(
      this.status.ready,
      `The hub is not ready: ${JSON.stringify(this.status.services)}\n${this.output.slice(-2000)}`,
    );
  }
}
