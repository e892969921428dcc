import { once } from 'node:events';
import http from 'node:http';
import type { FastifyReply } from 'fastify';
import { itemAt, TidegateError } from '#core/base';
import { sentBytes } from './bodies.js';
import { whenOver } from './exchange.js';

const ANSWER_MS = 60_000;
/** They belong to one connection, not to the message. */
const HOP_HEADERS = new Set([
  'connection',
  'keep-alive',
  'transfer-encoding',
  'content-length',
  'expect',
  'upgrade',
  'te',
  'host',
]);

/** With their names as they were written, since those of a device's properties are its own words. */
function endToEnd({ rawHeaders, headersDistinct }: http.IncomingMessage): [string, string[]][] {
  const names = new Map(rawHeaders.filter((_, index) => index % 2 === 0).map((name) => [name.toLowerCase(), name]));
  return [...names].filter(([key]) => !HOP_HEADERS.has(key)).map(([key, name]) => [name, headersDistinct[key] ?? []]);
}

/** Hands a request to the service that owns its route, so that users need one origin. The route needs `@UnparsedBody`. */
export async function forward(
  reply: FastifyReply,
  service: { name: string; host: string; port: number; workMs?: number; headers?: Record<string, string> },
): Promise<FastifyReply> {
  const { method, url: path, raw, host, protocol } = reply.request;
  const outgoing = http.request({
    host: service.host,
    port: service.port,
    method,
    path,
    headers: {
      'x-forwarded-host': host,
      'x-forwarded-proto': protocol,
      ...Object.fromEntries(endToEnd(raw)),
      ...service.headers,
    },
    timeout: ANSWER_MS + (service.workMs ?? 0),
  });
  outgoing.on('timeout', () => outgoing.destroy(new Error('timed out'))).on('error', () => {});
  whenOver(reply, () => reply.raw.writableFinished || outgoing.destroy(new Error('the caller left')));
  outgoing.end(sentBytes(reply.request));
  const [answer] = (await once(outgoing, 'response').catch(() => {
    throw new TidegateError('service.unavailable', `${service.name} did not answer.`);
  })) as [http.IncomingMessage];
  for (const [name, values] of endToEnd(answer))
    reply.raw.setHeader(name, values.length === 1 ? itemAt(values, 0) : values);
  return reply.code(answer.statusCode ?? 502).send(answer);
}
