import { Controller, HttpCode, Inject, Param, Post, Query, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { ResourceName } from '#foundation';
import { AccessGuard, Requires, sentBytes, unpacked, UnparsedBody } from '#http-api';
import { PostOptions, StreamIngestion } from '#ingestion';
import { Settings } from '#settings';

@Controller('api')
@Requires('DataWrite')
export class EventsController {
  constructor(
    private readonly ingestion: StreamIngestion,
    private readonly guard: AccessGuard,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  @Post('streams/:name/events')
  @HttpCode(202)
  @UnparsedBody()
  async post(
    @Param('name', { schema: ResourceName }) stream: string,
    @Query({ schema: PostOptions }) options: PostOptions,
    @Req() request: FastifyRequest,
  ) {
    const post = {
      headers: request.raw.headersDistinct,
      body: await unpacked(request, sentBytes(request), this.settings),
    };
    return { accepted: await this.ingestion.accept(stream, post, options, this.guard.policyOf(request)) };
  }
}
