import { Module } from '@nestjs/common';
import { Appender, DefinitionIngestion, IdempotentRequests, LargePosts, StreamIngestion } from '#data/ingestion';
import { EventsController } from '#data/ingestion/web';
import { AccessGuard, Policies, PolicyEntity, SignIns } from '#platform/access';
import { createHttpApp, servePlain } from '#platform/http';
import { runService } from '#platform/service';
import { DefinitionCatalog, StreamEntity, Streams } from '#streams/streams';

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
