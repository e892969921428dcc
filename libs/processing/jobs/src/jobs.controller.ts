import { Body, Controller, HttpCode, Post } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { JOB, JobStart } from '#core/api';
import { Ask, ExactAnswer, NameParam, Reply, Requires } from '#platform/http';
import { ResourceController } from '#platform/resources/web';
import { Jobs } from './jobs.js';
import { CheckRequest, JobPreviews, PreviewRequest } from './previews.js';

@Controller(JOB.path)
@Requires('Manage')
export class JobsController extends ResourceController(JOB, Jobs, {
  create: 'Create a job, which starts at once',
  list: 'The jobs',
  get: 'A job, with its plan and status',
  update: 'Change a job. If it cannot keep its state, that must be agreed to',
  delete: 'Delete a job with its group, state and dead letters',
}) {
  constructor(private readonly previews: JobPreviews) {
    super();
  }

  @Ask('preview')
  @ExactAnswer()
  @ApiOperation({ summary: 'Run a query over recent events or a range of time, and write nothing' })
  preview(@Body({ schema: PreviewRequest }) request: PreviewRequest) {
    return this.previews.run(request);
  }

  @Ask('check')
  @ApiOperation({ summary: "A query's plan, and its first problem with line and column" })
  check(@Body({ schema: CheckRequest }) terms: CheckRequest) {
    return this.previews.check(terms);
  }

  @Post(':name/stop')
  @HttpCode(200)
  @ApiOperation({ summary: 'Stop a job. Its state stays, and its events wait' })
  async stop(@NameParam() name: string, @Reply() reply: FastifyReply) {
    await this.store.stop(name);
    return this.get(name, reply);
  }

  @Post(':name/start')
  @HttpCode(200)
  @ApiOperation({ summary: 'Start a job where it stopped, or anew from a time' })
  async start(
    @NameParam() name: string,
    @Body({ schema: JobStart.prefault({}) }) start: JobStart,
    @Reply() reply: FastifyReply,
  ) {
    await this.store.start(name, start);
    return this.get(name, reply);
  }
}
