import type { FastifyRequest } from 'fastify';

/** The origin that the caller used, also behind `forward` or a proxy. */
export function originOf({ headers, host, protocol }: FastifyRequest): string {
  const first = (name: string) => (headers[name] as string | undefined)?.split(',')[0]?.trim();
  return `${first('x-forwarded-proto') ?? protocol}://${first('x-forwarded-host') ?? host}`;
}

/** No other site's page can send a header of its own choosing here, since the hub grants no CORS. */
export const isFromScript = ({ headers }: FastifyRequest): boolean => 'x-requested-with' in headers;
