import { Controller, HttpCode, Inject, Post, Query, Res } from '@nestjs/common';
import { ApiBody, ApiConsumes, ApiOperation } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { forward, Requires, UnparsedBody } from '#http-api';
import { PostOptions } from '#ingestion';
import { Settings } from '#settings';
import { NameParam } from './parameters.js';

/** The routes of `ingestion-api`, under this origin and in this OpenAPI document. */
@Controller('api')
@Requires('DataWrite')
export class IngestionController {
  constructor(@Inject(Settings) private readonly settings: Settings) {}

  @Post('streams/:name/events')
  @HttpCode(202)
  @UnparsedBody()
  @ApiOperation({
    summary: 'Post CloudEvents in any HTTP mode, or plain JSON with an event for each element of an array',
  })
  @ApiConsumes('application/json', 'application/cloudevents+json', 'application/cloudevents-batch+json')
  @ApiBody({ schema: {} })
  post(
    @NameParam() _stream: string,
    @Query({ schema: PostOptions }) _options: PostOptions,
    @Res() reply: FastifyReply,
  ) {
    return forward(reply, {
      name: 'ingestion-api',
      host: this.settings.ingestionHost,
      port: this.settings.ingestionPort,
    });
  }
}
