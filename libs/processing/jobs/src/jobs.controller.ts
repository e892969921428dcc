import { Body, Controller, Delete, Get, HttpCode, Patch, Post } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import { JobChange, JobStart, JobTerms, NewJob } from '#core/api';
import { ExactAnswer, NameParam, Requires, Unaudited } from '#platform/http';
import { JobViews } from './job-views.js';
import { Jobs } from './jobs.js';
import { JobPreviews, PreviewRequest } from './previews.js';

@Controller('api/jobs')
@Requires('Manage')
export class JobsController {
  constructor(
    private readonly jobs: Jobs,
    private readonly views: JobViews,
    private readonly previews: JobPreviews,
  ) {}

  @Post()
  @ApiOperation({ summary: 'Create a job, which starts at once' })
  async create(@Body({ schema: NewJob }) job: NewJob) {
    await this.jobs.create(job);
    return this.views.get(job.name);
  }

  @Post('preview')
  @Unaudited()
  @HttpCode(200)
  @ExactAnswer()
  @ApiOperation({ summary: 'Run a query over recent events, and write nothing' })
  preview(@Body({ schema: PreviewRequest }) request: PreviewRequest) {
    return this.previews.run(request);
  }

  @Post('check')
  @Unaudited()
  @HttpCode(200)
  @ApiOperation({ summary: "A query's plan, and its first problem with line and column" })
  check(@Body({ schema: JobTerms }) terms: JobTerms) {
    return this.previews.check(terms);
  }

  @Get()
  @ApiOperation({ summary: 'The jobs' })
  list() {
    return this.views.list();
  }

  @Get(':name')
  @ApiOperation({ summary: 'A job, with its plan and status' })
  get(@NameParam() name: string) {
    return this.views.get(name);
  }

  @Patch(':name')
  @ApiOperation({ summary: 'Change a job. If it cannot keep its state, that must be agreed to' })
  async change(@NameParam() name: string, @Body({ schema: JobChange }) change: JobChange) {
    await this.jobs.change(name, change);
    return this.views.get(name);
  }

  @Post(':name/stop')
  @HttpCode(200)
  @ApiOperation({ summary: 'Stop a job. Its state stays, and its events wait' })
  async stop(@NameParam() name: string) {
    await this.jobs.stop(name);
    return this.views.get(name);
  }

  @Post(':name/start')
  @HttpCode(200)
  @ApiOperation({ summary: 'Start a job where it stopped, or anew from a time' })
  async start(@NameParam() name: string, @Body({ schema: JobStart.prefault({}) }) start: JobStart) {
    await this.jobs.start(name, start);
    return this.views.get(name);
  }

  @Delete(':name')
  @HttpCode(204)
  @ApiOperation({ summary: 'Delete a job with its group, state and dead letters' })
  delete(@NameParam() name: string) {
    return this.jobs.delete(name);
  }
}
