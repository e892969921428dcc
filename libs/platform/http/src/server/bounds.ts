// What a caller can cost who is slow, or never signs in.
import type { Server } from 'node:https';
import type { Duplex } from 'node:stream';
import type { FastifyInstance } from 'fastify';
import type { Log } from '#core/base';
import { FailedSignIns, PendingConnections } from '#platform/service';
import type { Settings } from '#platform/settings';

/** An answer that has waited so long for its reader is cut off. One that is still being worked out is not. */
export function cutOffSlowReaders(fastify: FastifyInstance, { stallSeconds }: Settings, log: Log): void {
  fastify.addHook('onRequest', async ({ routeOptions }, { raw }) => {
    raw.setTimeout(stallSeconds * 1000, () => {
      if (!raw.socket?.writableLength) return;
      log.info(`Cut off a reader of ${routeOptions.url} that took nothing for ${stallSeconds} s.`);
      raw.destroy();
    });
  });
}

/** Its hooks must follow the one that identifies the caller. */
export function limitAnonymous(fastify: FastifyInstance, secure: Server, settings: Settings): void {
  const pending = new PendingConnections(settings);
  const failures = new FailedSignIns(settings);
  pending.holdHandshakes(secure);
  secure.on('secureConnection', (socket) => pending.enter(socket));
  // The gateway waits for the CONNECT.
  secure.on('upgrade', (_, socket: Duplex) => pending.leave(socket));

  fastify.addHook('onRequest', async ({ routeOptions: { config, bodyLimit }, headers, socket }) => {
    if (!('isPublic' in config)) return pending.leave(socket);
    const bytes = headers['transfer-encoding'] ? Infinity : Number(headers['content-length'] ?? 0);
    pending.charge(socket, Math.min(bytes, bodyLimit));
  });
  fastify.addHook('preHandler', async ({ socket }) => pending.leave(socket));
  fastify.addHook('onSend', async ({ ip }, { statusCode }) => {
    if (statusCode === 401) await failures.slow(ip);
  });
}
