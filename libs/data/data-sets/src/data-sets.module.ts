import { Module } from '@nestjs/common';
import { Definitions } from './definitions.js';
import { GroupsModule } from '#streams/groups';
import { StreamsModule } from '#streams/streams';

@Module({ imports: [StreamsModule, GroupsModule], providers: [Definitions], exports: [Definitions] })
export class DataSetsModule {}
