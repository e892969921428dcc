import { Module } from '@nestjs/common';
import { RegistryModule } from '#devices/registry';
import { TlsModule } from '#platform/service';
import { GroupsModule } from '#streams/groups';
import { OutboxExpiryModule } from '#streams/outbox';
import { StreamsModule } from '#streams/streams';
import { DiskWatch } from './disk-watch.js';
import { HubMetrics } from './hub-metrics.js';
import { HubController } from './hub.controller.js';
import { Overviews } from './overviews.js';

@Module({
  imports: [RegistryModule, StreamsModule, GroupsModule, TlsModule, OutboxExpiryModule],
  controllers: [HubController],
  providers: [Overviews, DiskWatch, HubMetrics],
})
export class MonitoringApiModule {}
