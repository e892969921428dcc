import { Readable } from 'node:stream';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { Room, TidegateError, withinMs } from '#core/base';
import type { Settings } from '#platform/settings';
import { whenOver } from '../exchange.js';

const SMALL_BYTES = 256 * 1024;
const LARGEST_AT_ONCE = 2;

/** The other half of a request's time is for sending the rest. */
export const msToWaitForRoom = ({ stallSeconds }: Settings): number => (stallSeconds * 1000) / 2;

/** Bounds the bodies in memory. One that finds no room stays with its sender, until earlier ones are answered. */
export function queueLargeBodies(fastify: FastifyInstance, settings: Settings): void {
  const room = new Room(LARGEST_AT_ONCE * settings.maxHttpBodyBytes);

  async function takeRoom(bytes: number, reply: FastifyReply): Promise<void> {
    const over = new AbortController();
    whenOver(reply, () => over.abort());
    if ((await withinMs(msToWaitForRoom(settings), room.take(bytes, over.signal))) && !over.signal.aborted) return;
    over.abort();
    const message = 'Other large requests have kept this one waiting, and nothing of it was stored.';
    throw new TidegateError('queue.full', message, 'Send it again shortly.');
  }

  fastify.addHook('preParsing', ({ headers, routeOptions: { config, bodyLimit } }, reply, body, next) => {
    const mostBytes = headers['transfer-encoding'] ? bodyLimit : Number(headers['content-length'] ?? 0);
    // Anonymous callers have a bound of their own, and must not keep others waiting.
    if (mostBytes <= SMALL_BYTES || 'isPublic' in config) return next(null, body);

    async function* inTurn(): AsyncGenerator<Buffer> {
      let bytes = 0;
      for await (const chunk of body.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
        if (bytes <= SMALL_BYTES && (bytes += chunk.length) > SMALL_BYTES) await takeRoom(mostBytes, reply);
        yield chunk;
      }
    }
    // Fastify stops listening for errors once it has refused a body.
    next(
      null,
      Readable.from(inTurn(), { objectMode: false }).on('error', () => {}),
    );
  });
}
