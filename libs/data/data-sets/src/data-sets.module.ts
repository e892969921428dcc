import { Module } from '@nestjs/common';
import { GroupsModule } from '#streams/groups';
import { StreamsModule } from '#streams/streams';
import { CatalogModule } from './catalog.module.js';
import { Definitions } from './definitions.js';

@Module({ imports: [CatalogModule, StreamsModule, GroupsModule], providers: [Definitions], exports: [Definitions] })
export class DataSetsModule {}
