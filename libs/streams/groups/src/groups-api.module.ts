import { Module } from '@nestjs/common';
import { CommandsModule } from '#devices/commands';
import { DeadLetters } from './dead-letters.js';
import { DeadLettersController } from './dead-letters.controller.js';
import { GroupsController } from './groups.controller.js';
import { GroupsModule } from './groups.module.js';
import { GuardModule } from '#platform/access/web';
import { OutsideStore } from './checkpoints/outside-store.js';
import { PostgresCheckpointStore } from './checkpoints/postgres-store.js';
import { StreamsModule } from '#streams/streams';

@Module({
  imports: [GroupsModule, GuardModule, StreamsModule, CommandsModule],
  controllers: [GroupsController, DeadLettersController],
  providers: [DeadLetters, OutsideStore, PostgresCheckpointStore],
})
export class GroupsApiModule {}
