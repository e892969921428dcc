import { Module } from '@nestjs/common';
import { ResourcesModule } from '#platform/resources';
import { sweeps } from '#platform/service';
import { DeadLetters } from './dead-letters.js';
import { DeadLettersController } from './dead-letters.controller.js';
import { Expiry } from './expiry.js';
import { GroupsController } from './groups.controller.js';
import { GroupsModule } from './groups.module.js';
import { ReaderGroups } from './reader-groups.js';

@Module({
  imports: [ResourcesModule, GroupsModule],
  controllers: [GroupsController, DeadLettersController],
  providers: [ReaderGroups, DeadLetters, Expiry, sweeps(Expiry)],
})
export class GroupsApiModule {}
