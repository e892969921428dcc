import { Module } from '@nestjs/common';
import { Checks } from './checks.js';
import { ChecksController } from './checks.controller.js';
import { DataSetsModule } from '#data/data-sets';
import { GroupsModule } from '#streams/groups';
import { GuardModule } from '#platform/access/web';
import { JobsApiModule } from '#processing/jobs/web';
import { Losses } from './losses.js';
import { LossesController } from './losses.controller.js';
import { RoutesApiModule } from '#processing/routes/web';
import { StreamsModule } from '#streams/streams';

@Module({
  imports: [GuardModule, StreamsModule, GroupsModule, DataSetsModule, RoutesApiModule, JobsApiModule],
  controllers: [ChecksController, LossesController],
  providers: [Checks, Losses],
})
export class ApplyApiModule {}
