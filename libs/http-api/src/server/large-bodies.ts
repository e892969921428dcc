import { Readable } from 'node:stream';
import { Semaphore, withTimeout } from 'async-mutex';
import type { FastifyInstance } from 'fastify';
import { TidegateError } from '#foundation';
import type { Settings } from '#settings';

/** A body of up to one never waits. */
const UNIT_BYTES = 256 * 1024;
const LARGEST_AT_ONCE = 2;

const unitsOf = (bytes: number) => Math.ceil(bytes / UNIT_BYTES);

/** Bounds the bodies in memory. One that finds no room stays with its sender, until earlier ones are answered. */
export function queueLargeBodies(fastify: FastifyInstance, { maxHttpBodyBytes, stallSeconds }: Settings): void {
  const message = 'Other large requests have kept this one waiting, and nothing of it was stored.';
  const room = withTimeout(
    new Semaphore(LARGEST_AT_ONCE * unitsOf(maxHttpBodyBytes)),
    // The other half of its time is for sending the rest.
    stallSeconds * 500,
    new TidegateError('queue.full', message, 'Send it again shortly.'),
  );

  fastify.addHook('preParsing', ({ headers, routeOptions: { config, bodyLimit } }, { raw: answer }, body, next) => {
    const mostBytes = headers['transfer-encoding'] ? bodyLimit : Number(headers['content-length'] ?? 0);
    // Strangers have a bound of their own, and must not keep others waiting.
    if (mostBytes <= UNIT_BYTES || 'isPublic' in config) return next(null, body);

    async function takeRoom(): Promise<void> {
      const [, release] = await room.acquire(unitsOf(mostBytes));
      if (answer.closed) release();
      else answer.once('close', release);
    }
    async function* inTurn(): AsyncGenerator<Buffer> {
      let bytes = 0;
      for await (const chunk of body.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
        if (bytes <= UNIT_BYTES && (bytes += chunk.length) > UNIT_BYTES) await takeRoom();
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
