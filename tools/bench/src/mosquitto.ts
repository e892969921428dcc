import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { findProgram } from '#clients/local-stack';
import { eventually, type Hub } from '#testing';

/** The peer: Mosquitto, whose subscriber is piped into `kcat`. It acknowledges before Kafka has the event. */
export class MosquittoPipe {
  static async start(hub: Hub, topic: string): Promise<MosquittoPipe> {
    const port = hub.status.ports.mqtt + 1;
    const config = path.join(hub.data, 'mosquitto.conf');
    const lines = [
      `listener ${port} 127.0.0.1`,
      'allow_anonymous true',
      'max_queued_messages 0',
      'max_inflight_messages 1000',
      'set_tcp_nodelay true',
    ];
    writeFileSync(config, [...lines, 'log_type information', 'log_type subscribe', ''].join('\n'));
    const pipe = new MosquittoPipe(port, [...hub.kafka.kcatArgs, '-t', topic], config);
    await pipe.#logs(/running/);
    return pipe;
  }

  readonly #broker;
  #log = '';

  private constructor(
    readonly port: number,
    private readonly kcatArgs: string[],
    config: string,
  ) {
    this.#broker = spawn(findProgram('mosquitto', ['/usr/sbin']) ?? 'mosquitto', ['-c', config], {
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    this.#broker.stderr.on('data', (text) => (this.#log += String(text)));
  }

  /** Resolves once the pipe is subscribed. `done` resolves when `kcat` has written `count` events. */
  async open(count: number): Promise<{ done: Promise<unknown> }> {
    const script = `mosquitto_sub -h 127.0.0.1 -p ${this.port} -q 1 -t 'devices/#' -C ${count} | kcat -P -X acks=all "$@"`;
    const pipe = spawn('sh', ['-c', script, 'sh', ...this.kcatArgs], { stdio: 'inherit' });
    await this.#logs(/devices\/#/);
    return { done: once(pipe, 'exit') };
  }

  async stop(): Promise<void> {
    if (this.#broker.kill()) await once(this.#broker, 'exit');
  }

  async #logs(pattern: RegExp): Promise<void> {
    await eventually(() => {
      if (!pattern.test(this.#log)) throw new Error(`Mosquitto never logged ${pattern}:\n${this.#log}`);
    });
    this.#log = '';
  }
}
