import { Body, Controller, Get, HttpCode, Post, Query, Req } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { ApplyRequest, ExportQuery, KINDS, outlineOf } from '#core/api';
import { AccessGuard } from '#platform/access/web';
import { ExactAnswer, Requires, Unaudited } from '#platform/http';
import { HubFiles } from './hub-files.js';

@Controller('api')
export class HubFilesController {
  constructor(
    private readonly files: HubFiles,
    private readonly guard: AccessGuard,
  ) {}

  /** Its audit records name each change, and are written with the changes. */
  @Post('apply')
  @Unaudited()
  @HttpCode(200)
  @Requires('Manage', 'RegistryWrite')
  @ExactAnswer()
  @ApiOperation({
    summary: 'Bring the hub to the state in a hub file, all or nothing',
    description: 'Each section needs what its own routes need to read and to write.',
  })
  apply(@Body({ schema: ApplyRequest }) { file, ...options }: ApplyRequest, @Req() request: FastifyRequest) {
    const outline = outlineOf(file);
    for (const { readers = ['Manage' as const], writer = 'Manage' } of outline.kinds) {
      this.guard.demand(request, ...readers);
      this.guard.demand(request, writer);
    }
    const { method, url: path, ip: address } = request;
    return this.files.apply(outline, options, { policy: this.guard.callerOf(request).name, address, method, path });
  }

  @Get('export')
  @Requires('Manage')
  @ExactAnswer()
  @ApiOperation({ summary: 'The hub as a hub file', description: 'It needs RegistryRead too.' })
  export(@Query({ schema: ExportQuery }) query: ExportQuery, @Req() request: FastifyRequest) {
    for (const { readers = ['Manage' as const] } of KINDS) this.guard.demand(request, ...readers);
    return this.files.export(query);
  }
}
