import { Module } from '@nestjs/common';
import { ResourcesModule } from '#platform/resources';
import { GroupsModule } from '#streams/groups';
import { Processors } from './processors.js';
import { ProcessorModulesController, ProcessorsController } from './processors.controller.js';

@Module({
  imports: [ResourcesModule, GroupsModule],
  controllers: [ProcessorsController, ProcessorModulesController],
  providers: [Processors],
  exports: [Processors],
})
export class ProcessorsApiModule {}
