import { Module } from '@nestjs/common';
import { CatalogModule } from '#data/data-sets';
import { ResourcesModule } from '#platform/resources';
import { Dashboards } from './dashboards.js';
import { DashboardsController } from './dashboards.controller.js';
import { PanelChecks } from './panel-checks.js';

@Module({
  imports: [ResourcesModule, CatalogModule],
  controllers: [DashboardsController],
  providers: [Dashboards, PanelChecks],
})
export class DashboardsApiModule {}
