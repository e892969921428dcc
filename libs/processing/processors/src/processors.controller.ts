import { Body, Controller, Delete, Get, HttpCode, Patch, Post } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import { NewProcessor, ProcessorChange } from '#core/api';
import { NameParam, Requires } from '#platform/http';
import { Processors } from './processors.js';

@Controller('api')
@Requires('Manage')
export class ProcessorsController {
  constructor(private readonly processors: Processors) {}

  @Get('processor-modules')
  @ApiOperation({ summary: 'The built-in modules, and the files in the processors folder' })
  modules() {
    return this.processors.modules();
  }

  @Post('processors')
  @ApiOperation({ summary: 'Create a processor and its consumer group' })
  create(@Body({ schema: NewProcessor }) processor: NewProcessor) {
    return this.processors.create(processor);
  }

  @Get('processors')
  @ApiOperation({ summary: 'The processors' })
  list() {
    return this.processors.list();
  }

  @Get('processors/:name')
  @ApiOperation({ summary: 'A processor' })
  get(@NameParam() name: string) {
    return this.processors.get(name);
  }

  @Patch('processors/:name')
  @ApiOperation({ summary: 'Pause, resume or change a processor. Its module is loaded again' })
  change(@NameParam() name: string, @Body({ schema: ProcessorChange }) change: ProcessorChange) {
    return this.processors.change(name, change);
  }

  @Delete('processors/:name')
  @HttpCode(204)
  @ApiOperation({ summary: 'Delete a processor with its group, state and dead letters' })
  delete(@NameParam() name: string) {
    return this.processors.delete(name);
  }
}
