import { Module } from '@nestjs/common';
import { EventEffectsModule } from '#data/data-sets';
import { DeviceEffectsModule } from '#devices/commands';
import { GuardModule } from '#platform/access/web';
import { ResourcesModule } from '#platform/resources';
import { ChannelsModule } from '#processing/channels';
import { CheckpointsModule, GroupsModule } from '#streams/groups';
import { LeasesController } from './outside/leases.controller.js';
import { OutsideStore } from './outside/outside-store.js';
import { Processors } from './processors.js';
import { ProcessorModulesController, ProcessorsController } from './processors.controller.js';

@Module({
  imports: [
    ResourcesModule,
    GroupsModule,
    GuardModule,
    CheckpointsModule,
    EventEffectsModule,
    DeviceEffectsModule,
    ChannelsModule,
  ],
  controllers: [ProcessorsController, ProcessorModulesController, LeasesController],
  providers: [Processors, OutsideStore],
  exports: [Processors],
})
export class ProcessorsApiModule {}
