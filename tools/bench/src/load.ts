import { once } from 'node:events';
import net from 'node:net';
import mqtt from 'mqtt-packet';

export interface Login {
  readonly clientId: string;
  readonly username: string;
  readonly password: string;
}

const READING = JSON.stringify({
  specversion: '1.0',
  type: 'com.example.temp',
  source: '/sensors/7',
  id: 'e7',
  time: '2026-01-01T00:00:00.000Z',
  datacontenttype: 'application/json',
  data: { value: 23.1 },
});
const PUBACK_BYTES = 4;

/** A publisher that costs as little as it can, since it shares the cores with what it measures. */
export class Publisher {
  static async connect(port: number, { password, ...login }: Login): Promise<Publisher> {
    const socket = net.connect({ port, host: '127.0.0.1', noDelay: true });
    socket.write(
      mqtt.generate({ cmd: 'connect', ...login, password: Buffer.from(password), clean: true, keepalive: 0 }),
    );
    const [connack] = (await once(socket, 'data')) as [Buffer];
    if (connack[3] !== 0) throw new Error(`${login.clientId} was refused with code ${connack[3]}.`);
    return new Publisher(socket, `devices/${login.clientId}/messages/events/`);
  }

  private constructor(
    private readonly socket: net.Socket,
    private readonly topic: string,
  ) {}

  /** Resolves when all are acknowledged. Acknowledgements come in order, so packet ids go round in a ring. */
  publish(count: number, inFlight: number): Promise<void> {
    const packets = Array.from({ length: inFlight }, (_, index) =>
      mqtt.generate({
        cmd: 'publish',
        topic: this.topic,
        payload: READING,
        qos: 1,
        messageId: index + 1,
        dup: false,
        retain: false,
      }),
    );
    const ring = Buffer.concat([...packets, ...packets]);
    const size = packets[0]!.length;
    let [sent, replyBytes] = [0, 0];
    const fillWindow = () => {
      const room = Math.min(count, Math.floor(replyBytes / PUBACK_BYTES) + inFlight) - sent;
      const start = (sent % inFlight) * size;
      if (room > 0) this.socket.write(ring.subarray(start, start + room * size));
      sent += room;
    };
    return new Promise((resolve, reject) => {
      this.socket.once('close', () => reject(new Error('The server closed a connection.')));
      this.socket.on('data', (replies) => {
        replyBytes += replies.length;
        if (replyBytes === count * PUBACK_BYTES) resolve();
        else fillWindow();
      });
      fillWindow();
    });
  }

  close(): void {
    this.socket.end(mqtt.generate({ cmd: 'disconnect' }));
  }
}
