import { Module } from '@nestjs/common';
import { GroupsModule } from '#streams/groups';
import { Processors } from './processors.js';
import { ProcessorsController } from './processors.controller.js';

@Module({
  imports: [GroupsModule],
  controllers: [ProcessorsController],
  providers: [Processors],
  exports: [Processors],
})
export class ProcessorsApiModule {}
