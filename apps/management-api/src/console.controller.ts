import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { Controller, Get, Module, Param, Res } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type {} from '@fastify/static';
import type { FastifyReply } from 'fastify';
import { Public } from '#platform/http';
import { PACKAGE_ROOT } from '#platform/settings';

const FILES = path.join(PACKAGE_ROOT, 'dist/apps/console');

/** For `@fastify/static`. The names of these files change with their content. */
export const CONSOLE_ASSETS = {
  root: path.join(FILES, 'assets'),
  serve: false,
  preCompressed: true,
  immutable: true,
  maxAge: '1y',
};

/** The nonce is for the style sheets that the components and the editor make. No script is inline. */
const policyWith = (nonce: string) =>
  `default-src 'none'; script-src 'self'; style-src 'self' 'nonce-${nonce}'; img-src 'self' data:; font-src 'self'; ` +
  `connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`;

/** The console reads the rest of its address itself, even one that is no valid URL. */
export const routeOf = (url: string): string => (url.startsWith('/console/') ? '/console' : url);

/** The console's files, which hold no data. */
@Controller()
@ApiExcludeController()
export class ConsoleController {
  @Get(['/', 'console'])
  @Public()
  async page(@Res() reply: FastifyReply) {
    const page = await readFile(path.join(FILES, 'index.html'), 'utf8');
    const nonce = randomBytes(16).toString('base64');
    return reply
      .headers({ 'content-security-policy': policyWith(nonce), 'referrer-policy': 'same-origin' })
      .type('text/html; charset=utf-8')
      .send(page.replace('{nonce}', nonce));
  }

  @Get('assets/:file')
  @Public()
  asset(@Param('file') file: string, @Res() reply: FastifyReply) {
    return reply.sendFile(file);
  }
}

@Module({ controllers: [ConsoleController] })
export class ConsoleModule {}
