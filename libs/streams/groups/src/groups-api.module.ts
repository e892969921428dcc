import { Module } from '@nestjs/common';
import { CommandsModule } from '#devices/commands';
import { ResourcesModule } from '#platform/resources';
import { DeadLetters } from './dead-letters.js';
import { DeadLettersController } from './dead-letters.controller.js';
import { GroupsController } from './groups.controller.js';
import { GroupsModule } from './groups.module.js';
import { GuardModule } from '#platform/access/web';
import { OutsideStore } from '#processing/processors';
import { PostgresCheckpointStore } from './checkpoints/postgres-store.js';
import { StreamsModule } from '#streams/streams';
import { ReaderGroups } from './reader-groups.js';

@Module({
  imports: [ResourcesModule, GroupsModule, GuardModule, StreamsModule, CommandsModule],
  controllers: [GroupsController, DeadLettersController],
  providers: [ReaderGroups, DeadLetters, OutsideStore, PostgresCheckpointStore],
})
export class GroupsApiModule {}
