import { Module } from '@nestjs/common';
import { CatalogModule } from '#data/data-sets';
import { ResourcesModule } from '#platform/resources';
import { GroupsModule } from '#streams/groups';
import { WebhookGuard } from '#streams/outbox';
import { StreamsModule } from '#streams/streams';
import { JobBinder } from './job-binder.js';
import { JobMemory } from './job-memory.js';
import { JobViews } from './job-views.js';
import { Jobs } from './jobs.js';
import { JobsController } from './jobs.controller.js';
import { JobPreviews } from './previews.js';
import { References } from './references.js';

@Module({
  imports: [ResourcesModule, CatalogModule, GroupsModule, StreamsModule],
  controllers: [JobsController],
  providers: [JobMemory, Jobs, JobBinder, JobViews, JobPreviews, References, WebhookGuard],
  exports: [Jobs, JobViews, JobBinder],
})
export class JobsApiModule {}
