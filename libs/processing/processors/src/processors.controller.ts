import { Controller, Get } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import { PROCESSOR } from '#core/api';
import { Requires } from '#platform/http';
import { ResourceController } from '#platform/resources/web';
import { Processors } from './processors.js';

@Controller(PROCESSOR.path)
export class ProcessorsController extends ResourceController(PROCESSOR, Processors, {
  create: 'Create a processor and its consumer group',
  list: 'The processors',
  get: 'A processor',
  update: 'Pause, resume or change a processor. Its module is loaded again',
  delete: 'Delete a processor with its group, state and dead letters',
}) {}

@Controller('api/processor-modules')
export class ProcessorModulesController {
  constructor(private readonly processors: Processors) {}

  @Get()
  @Requires('Manage')
  @ApiOperation({ summary: 'The built-in modules, and the files in the processors folder' })
  list() {
    return this.processors.modules();
  }
}
