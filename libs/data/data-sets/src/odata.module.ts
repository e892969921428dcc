import { Module } from '@nestjs/common';
import { DataSetQueries } from './data-set-queries.js';
import { GuardModule } from '#platform/access/web';
import { ODataController } from './odata.controller.js';
import { StreamsModule } from '#streams/streams';

/** Serves the queries that `management-api` forwards. */
@Module({ imports: [StreamsModule, GuardModule], controllers: [ODataController], providers: [DataSetQueries] })
export class ODataModule {}
