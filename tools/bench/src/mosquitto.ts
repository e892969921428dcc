import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Mosquitto, type Hub } from '#testing';

/** The peer keeps nothing on disk, and drops nothing. */
export const startPeer = (): Promise<Mosquitto> =>
  Mosquitto.start(['max_queued_messages 0', 'max_inflight_messages 1000', 'set_tcp_nodelay true']);

/** The peer's subscriber is piped into `kcat`. It acknowledges before Kafka has the event. */
export class MosquittoPipe {
  static async start(hub: Hub, topic: string): Promise<MosquittoPipe> {
    return new MosquittoPipe(await startPeer(), [...hub.kafka.kcatArgs, '-t', topic]);
  }

  readonly port: number;

  private constructor(
    private readonly broker: Mosquitto,
    private readonly kcatArgs: string[],
  ) {
    this.port = broker.port;
  }

  /** Resolves once the pipe is subscribed. `done` resolves when `kcat` has written `count` events. */
  async open(count: number): Promise<{ done: Promise<unknown> }> {
    const script = `mosquitto_sub -h 127.0.0.1 -p ${this.port} -q 1 -t 'devices/#' -C ${count} | kcat -P -X acks=all "$@"`;
    const pipe = spawn('sh', ['-c', script, 'sh', ...this.kcatArgs], { stdio: 'inherit' });
    await this.broker.logs(/devices\/#/);
    return { done: once(pipe, 'exit') };
  }

  stop(): Promise<void> {
    return this.broker.stop();
  }
}
