import { Module } from '@nestjs/common';
import { Audit } from '#platform/access';
import { GuardModule } from '#platform/access/web';
import { ResourcesModule } from '#platform/resources';
import { AlarmsApiModule } from '#processing/alarms/web';
import { JobsApiModule } from '#processing/jobs/web';
import { ProcessorsApiModule } from '#processing/processors/web';
import { RoutesApiModule } from '#processing/routes/web';
import { GroupsModule } from '#streams/groups';
import { Checks } from './checks.js';
import { ChecksController } from './checks.controller.js';
import { HubFiles } from './hub-files.js';
import { HubFilesController } from './hub-files.controller.js';
import { Losses } from './losses.js';
import { LossesController } from './losses.controller.js';

@Module({
  imports: [
    ResourcesModule,
    GuardModule,
    GroupsModule,
    ProcessorsApiModule,
    RoutesApiModule,
    JobsApiModule,
    AlarmsApiModule,
  ],
  controllers: [HubFilesController, ChecksController, LossesController],
  providers: [HubFiles, Checks, Losses, Audit],
})
export class ApplyApiModule {}
