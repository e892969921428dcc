import { Module } from '@nestjs/common';
import { ResourcesModule } from '#platform/resources';
import { GroupsModule } from '#streams/groups';
import { Routes } from './routes.js';
import { RoutesController } from './routes.controller.js';
import { StreamsModule } from '#streams/streams';

@Module({
  imports: [ResourcesModule, GroupsModule, StreamsModule],
  controllers: [RoutesController],
  providers: [Routes],
  exports: [Routes],
})
export class RoutesApiModule {}
