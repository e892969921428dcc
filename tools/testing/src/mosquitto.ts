import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { findProgram } from '#clients/local-stack';
import { eventually } from './helpers.js';

export async function freePort(): Promise<number> {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as net.AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** A real Mosquitto on loopback, which lets anybody in. */
export class Mosquitto {
  /** `lines` go into its configuration. */
  static async start(lines: readonly string[] = [], port?: number): Promise<Mosquitto> {
    const broker = new Mosquitto(port ?? (await freePort()), lines);
    await broker.logs(/running/);
    return broker;
  }

  readonly #folder = fs.mkdtempSync(path.join(os.tmpdir(), 'tidegate-mosquitto-'));
  readonly #child;
  #log = '';

  private constructor(
    readonly port: number,
    lines: readonly string[],
  ) {
    const config = path.join(this.#folder, 'mosquitto.conf');
    const logged = ['error', 'information', 'subscribe'].map((type) => `log_type ${type}`);
    const own = [`user ${os.userInfo().username}`, `listener ${port} 127.0.0.1`, 'allow_anonymous true', ...logged];
    fs.writeFileSync(config, [...own, ...lines, ''].join('\n'));
    this.#child = spawn(findProgram('mosquitto', ['/usr/sbin']) ?? 'mosquitto', ['-c', config], {
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    this.#child.stderr.on('data', (text) => (this.#log += String(text)));
  }

  /** Waits for a line, and forgets all so far. */
  async logs(pattern: RegExp): Promise<void> {
    await eventually(() => {
      if (!pattern.test(this.#log)) throw new Error(`Mosquitto never logged ${pattern}:\n${this.#log}`);
    });
    this.#log = '';
  }

  async stop(): Promise<void> {
    if (this.#child.kill()) await once(this.#child, 'exit');
    fs.rmSync(this.#folder, { recursive: true, force: true });
  }
}
