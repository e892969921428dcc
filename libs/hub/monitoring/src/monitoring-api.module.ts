import { Module } from '@nestjs/common';
import { RegistryModule } from '#devices/registry';
import { sweeps, TlsModule } from '#platform/service';
import { GroupsModule } from '#streams/groups';
import { StreamsModule } from '#streams/streams';
import { DiskWatch } from './disk-watch.js';
import { Expiry } from './expiry.js';
import { HubMetrics } from './hub-metrics.js';
import { HubController } from './hub.controller.js';
import { Overviews } from './overviews.js';

@Module({
  imports: [RegistryModule, StreamsModule, GroupsModule, TlsModule],
  controllers: [HubController],
  providers: [Overviews, DiskWatch, HubMetrics, Expiry, sweeps(Expiry)],
})
export class MonitoringApiModule {}
