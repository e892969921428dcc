import { Module } from '@nestjs/common';
import { GuardModule } from '#platform/access/web';
import { CatalogModule } from './catalog.module.js';
import { DataSetQueries } from './data-set-queries.js';
import { ODataController } from './odata.controller.js';

/** Serves the queries that `management-api` forwards. */
@Module({ imports: [CatalogModule, GuardModule], controllers: [ODataController], providers: [DataSetQueries] })
export class ODataModule {}
