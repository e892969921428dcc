// Answers that are more than a value for `JSON.stringify`.
import { Readable } from 'node:stream';
import { applyDecorators, Header, UseInterceptors, type NestInterceptor } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { map } from 'rxjs';
import { exactJson } from '#core/base';

const writeExactly: NestInterceptor = {
  intercept: (_, next) => next.handle().pipe(map((answer) => exactJson(answer))),
};

/** The route's answer is JSON whatever its type, and keeps every digit of its long numbers. */
export const ExactAnswer = () =>
  applyDecorators(Header('content-type', 'application/json; charset=utf-8'), UseInterceptors(writeExactly));

/** Batches of JSON texts, each on one line. */
type JsonBatches = AsyncIterable<{ readonly data: readonly string[] }>;

/** Writes at the pace of the reader, so a long answer is never held whole. */
export function sendJsonArray(reply: FastifyReply, batches: JsonBatches): FastifyReply {
  async function* text() {
    let separator = '[';
    for await (const { data } of batches) {
      if (data.length === 0) continue;
      yield separator + data.join(',');
      separator = ',';
    }
    yield separator === '[' ? '[]' : ']';
  }
  return reply.type('application/json').send(Readable.from(text(), { objectMode: false }));
}

/** The status waits for the first part, so that a fault until then is an ordinary answer. */
export async function sendParts(
  reply: FastifyReply,
  type: string,
  parts: AsyncGenerator<string | Uint8Array>,
): Promise<FastifyReply> {
  const first = await parts.next();
  const body = Readable.from(parts, { objectMode: false });
  body.unshift(first.value);
  return reply.type(type).send(body);
}

interface ServerEvents {
  /** JSON texts, each on one line. */
  readonly data: readonly string[];
  readonly skipped: number;
}

/** Server-sent events. An empty batch becomes a comment, which keeps proxies from closing the connection. */
export function sendEventStream(reply: FastifyReply, batches: AsyncIterable<ServerEvents>): FastifyReply {
  async function* text() {
    yield ':\n\n';
    for await (const { data, skipped } of batches) {
      const note = skipped > 0 ? `event: skipped\ndata: ${skipped}\n\n` : '';
      yield data.map((json) => `data: ${json}\n\n`).join('') + note || ':\n\n';
    }
  }
  return reply.type('text/event-stream').send(Readable.from(text(), { objectMode: false }));
}
