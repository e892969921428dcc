import { Controller, Inject, Query, Req } from '@nestjs/common';
import { ApiBody, ApiConsumes, ApiOperation } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import type { z } from 'zod';
import { TidegateError } from '#core/base';
import { addSamples, FileOptions, Inferrer, TimeZone, type Inference } from '#core/definitions';
import { Ask, postOf, Requires, UnparsedBody } from '#platform/http';
import { Settings } from '#platform/settings';
import { postedFile } from './posted-file.js';

const InferOptions = FileOptions.extend({ timeZone: TimeZone.optional() });
type InferOptions = z.output<typeof InferOptions>;

@Controller('api/definitions/infer')
export class InferringController {
  constructor(@Inject(Settings) private readonly settings: Settings) {}

  @Ask()
  @Requires('DataWrite', 'Manage')
  @UnparsedBody()
  @ApiOperation({ summary: 'Propose properties from a sample event, several, or a CSV file' })
  @ApiConsumes('application/json', 'application/x-ndjson', 'text/csv')
  @ApiBody({ schema: {} })
  async infer(
    @Query({ schema: InferOptions }) options: InferOptions,
    @Req() request: FastifyRequest,
  ): Promise<Omit<Inference, 'zoneless'>> {
    const posted = postedFile(await postOf(request, this.settings), options, this.settings);
    if (!posted)
      throw new TidegateError(
        'body.unsupported',
        'Send samples as application/json, application/x-ndjson or text/csv.',
      );
    const inferrer = new Inferrer(this.settings.maxDefinitionProperties, options.timeZone);
    await addSamples(inferrer, posted.file, posted.reading);
    const { zoneless, notes, ...inference } = inferrer.finish();
    return { ...inference, notes: [...posted.notes, ...notes] };
  }
}
