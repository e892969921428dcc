import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { AsyncMicroserviceOptions } from '@nestjs/microservices';
import { CommandQueue } from '#commands';
import { OutboxRelay, PostgresCheckpointStore, RowSink } from '#consumer-groups';
import { Database } from '#database';
import { DefinitionCatalog } from '#definition-catalog';
import { EventLog } from '#event-log';
import { JOB_KIND, JobDriver, LogEnds, PortionQueue, PortionWorker, References, SharedBacklogs } from '#jobs';
import { ProcessorHostTransport } from '#processor-transport';
import { Logger, runService } from '#runtime';
import { StreamEntity, Streams } from '#streams';
import { WebhookGuard, WebhookRelay, WebhookSink } from '#webhooks';
import { TasksController } from './tasks.controller.js';

@Module({
  controllers: [TasksController],
  providers: [
    JobDriver,
    LogEnds,
    SharedBacklogs,
    PortionQueue,
    PortionWorker,
    References,
    Streams,
    PostgresCheckpointStore,
    { provide: RowSink, useClass: WebhookSink },
    CommandQueue,
    DefinitionCatalog,
    OutboxRelay,
    WebhookRelay,
    WebhookGuard,
  ],
})
class AggregatorModule {}

await runService({
  name: 'aggregator',
  module: AggregatorModule,
  entities: [StreamEntity],
  async start({ root, nestOptions }) {
    const app = await NestFactory.createMicroservice<AsyncMicroserviceOptions>(root, {
      ...nestOptions,
      inject: [Database, PostgresCheckpointStore, EventLog, Logger],
      useFactory: ({ instanceId }: Database, store: PostgresCheckpointStore, source: EventLog, log: Logger) => ({
        strategy: new ProcessorHostTransport({ worker: { id: instanceId, kind: JOB_KIND }, store, source, log }),
      }),
    });
    await app.listen();
    return app;
  },
});
