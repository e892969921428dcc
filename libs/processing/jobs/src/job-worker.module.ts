import { Module } from '@nestjs/common';
import { CatalogModule, EventEffectsModule } from '#data/data-sets';
import { PublishEffectsModule } from '#devices/broker';
import { DeviceEffectsModule } from '#devices/commands';
import { CheckpointsModule, JOB_KIND, worker } from '#streams/groups';
import { WebhooksModule } from '#streams/outbox';
import { StreamsModule } from '#streams/streams';
import { JobMemory } from './job-memory.js';
import { References } from './references.js';
import { JobDriver } from './running/job-driver.js';

@Module({
  imports: [
    StreamsModule,
    CatalogModule,
    CheckpointsModule,
    EventEffectsModule,
    DeviceEffectsModule,
    PublishEffectsModule,
    WebhooksModule,
  ],
  providers: [JobDriver, JobMemory, References, worker(JOB_KIND, JobDriver)],
})
export class JobWorkerModule {}
