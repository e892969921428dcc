import { Module } from '@nestjs/common';
import { CatalogModule } from '#data/data-sets';
import { GuardModule } from '#platform/access/web';
import { IngressModule, StreamsModule } from '#streams/streams';
import { DefinitionIngestion } from './definition-ingestion.js';
import { EventsController } from './events.controller.js';
import { IdempotentRequests } from './idempotent-requests.js';
import { LargePosts } from './large-posts.js';
import { StreamIngestion } from './stream-ingestion.js';

/** Serves the posts that `management-api` forwards. */
@Module({
  imports: [CatalogModule, StreamsModule, IngressModule.over('http', 'ingestionQueueBytes'), GuardModule],
  controllers: [EventsController],
  providers: [LargePosts, IdempotentRequests, StreamIngestion, DefinitionIngestion],
})
export class IngestionModule {}
