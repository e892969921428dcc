import { Body, Controller, Delete, Get, HttpCode, Patch, Post } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import { Requires } from '#http-api';
import { NewProcessor, ProcessorChange, Processors } from '#processors';
import { NameParam } from './parameters.js';

@Controller('api/processors')
@Requires('Manage')
export class ProcessorsController {
  constructor(private readonly processors: Processors) {}

  @Post()
  @ApiOperation({ summary: 'Create a processor and its consumer group' })
  create(@Body({ schema: NewProcessor }) processor: NewProcessor) {
    return this.processors.create(processor);
  }

  @Get()
  @ApiOperation({ summary: 'The processors' })
  list() {
    return this.processors.list();
  }

  @Get(':name')
  @ApiOperation({ summary: 'A processor' })
  get(@NameParam() name: string) {
    return this.processors.get(name);
  }

  @Patch(':name')
  @ApiOperation({ summary: 'Pause, resume or change a processor. Its module is loaded again' })
  change(@NameParam() name: string, @Body({ schema: ProcessorChange }) change: ProcessorChange) {
    return this.processors.change(name, change);
  }

  @Delete(':name')
  @HttpCode(204)
  @ApiOperation({ summary: 'Delete a processor with its group, state and dead letters' })
  delete(@NameParam() name: string) {
    return this.processors.delete(name);
  }
}
