import { parseCookie, stringifySetCookie } from 'cookie';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { originOf } from '#platform/http';
import { SIGN_IN_SECONDS } from '../sign-ins.js';

/** Browsers share cookies between ports, so the name tells two hubs on one machine apart. */
function cookieFor(request: FastifyRequest) {
  const [, scheme, port = ''] = /^(\w+):.*?(?::(\d+))?$/.exec(originOf(request)) ?? [];
  const secure = scheme === 'https';
  return { name: `${secure ? '__Host-' : ''}tidegate${port}`, secure };
}

export const sessionOf = (request: FastifyRequest): string | undefined =>
  parseCookie(request.headers.cookie ?? '')[cookieFor(request).name];

/** With no secret, it removes the cookie. */
export function setSession(reply: FastifyReply, secret = ''): void {
  const maxAge = secret ? SIGN_IN_SECONDS.session : 0;
  reply.header(
    'set-cookie',
    stringifySetCookie({
      ...cookieFor(reply.request),
      value: secret,
      httpOnly: true,
      sameSite: 'strict',
      path: '/',
      maxAge,
    }),
  );
}
