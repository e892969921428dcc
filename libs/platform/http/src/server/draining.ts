import type { Server } from 'node:http';
import type { FastifyInstance } from 'fastify';
import type { Drain } from '#platform/service';
import { whenOver } from '../exchange.js';

/** Lets the requests in hand get their answers before the service stops. */
export function finishRequests(fastify: FastifyInstance, drain: Drain): void {
  fastify.addHook('onRequest', ({ headers }, reply, next) => {
    // A live tail never ends by itself.
    if (!headers.accept?.includes('text/event-stream')) whenOver(reply, drain.hold());
    next();
  });
  fastify.addHook('onSend', (_request, reply, payload, next) => {
    // Or a busy client would keep this replica from ever being idle.
    if (drain.signal.aborted) reply.header('connection', 'close');
    next(null, payload);
  });
}

/** New connections then go to another replica. */
export function stopListening(server: Server, drain: Drain): void {
  drain.signal.addEventListener('abort', () => server.close());
}
