import { Module } from '@nestjs/common';
import { ResourcesModule } from '#platform/resources';
import { GroupsModule } from '#streams/groups';
import { JobBinder } from './job-binder.js';
import { JobPreviews } from './previews.js';
import { JobViews } from './job-views.js';
import { Jobs } from './jobs.js';
import { JobsController } from './jobs.controller.js';
import { References } from './references.js';
import { StreamsModule } from '#streams/streams';
import { WebhookGuard } from '#streams/outbox';

@Module({
  imports: [ResourcesModule, GroupsModule, StreamsModule],
  controllers: [JobsController],
  providers: [Jobs, JobBinder, JobViews, JobPreviews, References, WebhookGuard],
  exports: [Jobs, JobViews, WebhookGuard],
})
export class JobsApiModule {}
