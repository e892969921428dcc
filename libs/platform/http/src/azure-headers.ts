// The headers that Azure's REST API has for versions and pages.
import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';

export const CONTINUATION = 'x-ms-continuation';

const headersOf = (context: ExecutionContext) => context.switchToHttp().getRequest<FastifyRequest>().headers;

/** The version that a request's If-Match asks for. */
export const IfMatch = createParamDecorator((_: unknown, context: ExecutionContext) =>
  headersOf(context)['if-match']?.replace(/^(W\/)?"|"$/g, ''),
);

/** What came with the page before, if this is not the first. */
export const Continuation = createParamDecorator((_: unknown, context: ExecutionContext) =>
  headersOf(context)[CONTINUATION]?.toString(),
);

/** Puts a page's continuation in its header, and gives the rows for the body. */
export function rowsOf<Row>(
  { rows, continuation }: { readonly rows: readonly Row[]; readonly continuation: string | undefined },
  reply: FastifyReply,
): readonly Row[] {
  if (continuation) reply.header(CONTINUATION, continuation);
  return rows;
}
