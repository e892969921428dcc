import { Controller, Get } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import { PROCESSOR, type ProcessorView } from '#core/api';
import { Reads } from '#platform/http';
import { ResourceController } from '#platform/resources/web';
import { BUILT_IN } from './built-in/index.js';
import { Processors } from './processors.js';

/** Only its author knows which settings of a module are secret. */
const secretsOf = ({ module }: ProcessorView) => (BUILT_IN.has(module) ? PROCESSOR.secret : ['settings.*']);

@Controller(PROCESSOR.path)
export class ProcessorsController extends ResourceController(
  PROCESSOR,
  Processors,
  {
    create: 'Create a processor and its consumer group',
    list: 'The processors',
    get: 'A processor',
    update: 'Pause, resume or change a processor. Its module is loaded again',
    delete: 'Delete a processor with its group, state and dead letters',
  },
  secretsOf,
) {}

@Controller('api/processor-modules')
export class ProcessorModulesController {
  constructor(private readonly processors: Processors) {}

  @Get()
  @Reads(['Manage'])
  @ApiOperation({ summary: 'The built-in modules, and the files in the processors folder' })
  list() {
    return this.processors.modules();
  }
}
