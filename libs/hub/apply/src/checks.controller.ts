import { Body, Controller, Req } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { AccessGuard } from '#platform/access/web';
import { Ask, Requires } from '#platform/http';
import { Checks, Draft } from './checks.js';

@Controller('api/checks')
export class ChecksController {
  constructor(
    private readonly checks: Checks,
    private readonly guard: AccessGuard,
  ) {}

  @Ask()
  @Requires('Manage', 'RegistryWrite')
  @ApiOperation({
    summary: 'Judge bodies as the routes that create them would, and change nothing',
    description: 'Answers with the faults. Any kind but "device" needs Manage.',
  })
  check(@Body({ schema: z.array(Draft).max(1000) }) drafts: Draft[], @Req() request: FastifyRequest) {
    if (drafts.some(({ kind }) => kind !== 'device')) this.guard.demand(request, 'Manage');
    return this.checks.faultsOf(drafts);
  }
}
