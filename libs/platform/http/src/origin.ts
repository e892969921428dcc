import type { FastifyRequest } from 'fastify';

/** The origin that the caller used, also behind `forward` or a proxy. */
export function originOf({ headers, host, protocol }: FastifyRequest): string {
  const first = (name: string) => (headers[name] as string | undefined)?.split(',')[0]!.trim();
  return `${first('x-forwarded-proto') ?? protocol}://${first('x-forwarded-host') ?? host}`;
}
