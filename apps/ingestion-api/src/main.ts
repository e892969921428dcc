import { Module } from '@nestjs/common';
import { Policies, PolicyEntity, SignIns } from '#access';
import { DefinitionCatalog } from '#definition-catalog';
import { AccessGuard, createHttpApp, servePlain } from '#http-api';
import { Appender, DefinitionIngestion, IdempotentRequests, StreamIngestion } from '#ingestion';
import { runService } from '#runtime';
import { StreamEntity, Streams } from '#streams';
import { EventsController } from './events.controller.js';
import { LargePosts } from './large-posts.js';

@Module({
  controllers: [EventsController],
  providers: [
    AccessGuard,
    LargePosts,
    SignIns,
    Policies,
    Streams,
    DefinitionCatalog,
    Appender,
    IdempotentRequests,
    StreamIngestion,
    DefinitionIngestion,
  ],
})
class IngestionApiModule {}

await runService({
  name: 'ingestion-api',
  module: IngestionApiModule,
  entities: [PolicyEntity, StreamEntity],
  async start(context) {
    const app = await createHttpApp(context);
    await servePlain(app, context.settings, 'ingestionPort');
    return app;
  },
});
