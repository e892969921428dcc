import { Module } from '@nestjs/common';
import { GroupsModule } from '#streams/groups';
import { Routes } from './routes.js';
import { RoutesController } from './routes.controller.js';
import { StreamsModule } from '#streams/streams';

@Module({
  imports: [GroupsModule, StreamsModule],
  controllers: [RoutesController],
  providers: [Routes],
  exports: [Routes],
})
export class RoutesApiModule {}
