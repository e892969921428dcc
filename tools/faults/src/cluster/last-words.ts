import { once } from 'node:events';
import net from 'node:net';

const READY_FOR_QUERY = Buffer.from('Z\0\0\0\x05I');

export interface LastWordsOptions {
  readonly port: number;
  /** Which of a connection's finished replies it is, from 0 for the sign-in. */
  readonly reply: number;
  /** Has Postgres end the connection. */
  end(): Promise<unknown>;
}

/**
 * A proxy to Postgres that, once armed, holds back one reply until the connection has ended.
 * The client then reads the reply and the error behind it at once, as a busy process does.
 */
export async function openLastWords(options: LastWordsOptions) {
  let isArmed = false;
  const listener = net.createServer((client) => {
    const server = net.connect(options.port, '127.0.0.1');
    let replies = 0;
    let held: Buffer[] | undefined;
    client.on('error', () => server.destroy()).pipe(server);
    server.on('data', (bytes: Buffer) => {
      if (bytes.includes(READY_FOR_QUERY) && replies++ === options.reply && isArmed) {
        [isArmed, held] = [false, []];
        void options.end();
      }
      if (held) held.push(bytes);
      else client.write(bytes);
    });
    server.on('error', () => {}).on('close', () => client.end(Buffer.concat(held ?? [])));
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  return {
    port: (listener.address() as net.AddressInfo).port,
    arm: () => void (isArmed = true),
    close: () => void listener.close(),
  };
}
