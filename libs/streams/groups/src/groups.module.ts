import { Module } from '@nestjs/common';
import { ConsumerGroups } from './consumer-groups.js';
import { GroupViews } from './group-views.js';
import { StreamsModule } from '#streams/streams';

@Module({ imports: [StreamsModule], providers: [ConsumerGroups, GroupViews], exports: [ConsumerGroups, GroupViews] })
export class GroupsModule {}
