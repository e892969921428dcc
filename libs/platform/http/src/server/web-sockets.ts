import { IncomingMessage, type Server } from 'node:http';
import net from 'node:net';
import { pipeline, type Duplex } from 'node:stream';

/** With a port in its host name, Azure's Node SDK puts that before the path. Other clients mostly dial `/mqtt`. */
const MQTT_PATH = /^((\/:\d+)?\/(\$|%24)iothub\/websocket|\/mqtt)(\?|$)/;
const ASKS_UPGRADE = Symbol('asksUpgrade');

/** A server that takes upgrades gets them all, and would drop a request that merely offers HTTP/2, as Java's do. */
export class HubRequest extends IncomingMessage {
  declare [ASKS_UPGRADE]: boolean;

  get upgrade(): boolean {
    return this[ASKS_UPGRADE] && MQTT_PATH.test(this.url ?? '');
  }

  set upgrade(isAsked: boolean) {
    this[ASKS_UPGRADE] = isAsked;
  }
}

export interface Tunnel {
  readonly host: string;
  readonly port: number;
  /** To add to the request. */
  headersFor(request: IncomingMessage): Record<string, string>;
}

/** Joins each MQTT WebSocket to a gateway, until the signal aborts. */
export function tunnelWebSockets(server: Server, tunnel: Tunnel, signal: AbortSignal): void {
  const open = new Set<Duplex>();
  signal.addEventListener('abort', () => open.forEach((socket) => socket.destroy()));
  server.on('upgrade', (request: IncomingMessage, socket: Duplex, head: Buffer) => {
    const gateway = net.connect({ host: tunnel.host, port: tunnel.port, noDelay: true });
    const headers = Object.entries({ ...request.headers, ...tunnel.headersFor(request) });
    const lines = headers.map(([name, value]) => `${name}: ${String(value)}\r\n`);
    gateway.write(`${request.method} ${request.url} HTTP/1.1\r\n${lines.join('')}\r\n`, 'latin1');
    gateway.write(head);
    open.add(socket);
    pipeline(socket, gateway, () => {});
    pipeline(gateway, socket, () => open.delete(socket.destroy()));
  });
}
