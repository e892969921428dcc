import { once } from 'node:events';
import net from 'node:net';
import { errorText, TidegateError } from '#core/base';

export interface WantedPort {
  readonly purpose: string;
  readonly port: number;
  /** Without it, the port is wanted on every address. */
  readonly host?: string;
}

export async function assertPortsFree(wanted: readonly WantedPort[]): Promise<void> {
  const servers: net.Server[] = [];
  try {
    // All are held together, so two settings with one port are found too.
    for (const { purpose, port, host } of wanted) {
      const server = net.createServer((socket) => socket.destroy());
      servers.push(server);
      try {
        await once(server.listen({ port, host }), 'listening');
      } catch (error) {
        const why =
          (error as NodeJS.ErrnoException).code === 'EADDRINUSE' ? 'is taken' : `cannot be used: ${errorText(error)}`;
        throw new TidegateError(
          'port.conflict',
          `Port ${port}, for ${purpose}, ${why}.`,
          'Free it, or move every port with --port-offset.',
        );
      }
    }
  } finally {
    await Promise.all(servers.map((server) => new Promise((closed) => server.close(closed))));
  }
}

export async function isListening(port: number): Promise<boolean> {
  const socket = net.connect(port, '127.0.0.1');
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
