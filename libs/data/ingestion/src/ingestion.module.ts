import { Module } from '@nestjs/common';
import { DefinitionIngestion } from './definition-ingestion.js';
import { EventsController } from './events.controller.js';
import { GuardModule } from '#platform/access/web';
import { IdempotentRequests } from './idempotent-requests.js';
import { LargePosts } from './large-posts.js';
import { StreamIngestion } from './stream-ingestion.js';
import { IngressModule, StreamsModule } from '#streams/streams';

/** Serves the posts that `management-api` forwards. */
@Module({
  imports: [StreamsModule, IngressModule.over('http', 'ingestionQueueBytes'), GuardModule],
  controllers: [EventsController],
  providers: [LargePosts, IdempotentRequests, StreamIngestion, DefinitionIngestion],
})
export class IngestionModule {}
