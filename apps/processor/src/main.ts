import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { AsyncMicroserviceOptions } from '@nestjs/microservices';
import { CommandQueue } from '#commands';
import { OutboxRelay, PostgresCheckpointStore, PROCESSOR_KIND } from '#consumer-groups';
import { Database } from '#database';
import { DefinitionCatalog } from '#definition-catalog';
import { EventLog } from '#event-log';
import { ProcessorHostTransport } from '#processor-transport';
import { RunningProcessors } from '#processors';
import { RunningRoutes } from '#routes';
import { Logger, runService } from '#runtime';
import { TasksController } from './tasks.controller.js';

@Module({
  controllers: [TasksController],
  providers: [RunningProcessors, RunningRoutes, PostgresCheckpointStore, CommandQueue, DefinitionCatalog, OutboxRelay],
})
class ProcessorModule {}

await runService({
  name: 'processor',
  module: ProcessorModule,
  entities: [],
  async start({ root, nestOptions }) {
    const app = await NestFactory.createMicroservice<AsyncMicroserviceOptions>(root, {
      ...nestOptions,
      inject: [Database, PostgresCheckpointStore, EventLog, Logger],
      useFactory: ({ instanceId }: Database, store: PostgresCheckpointStore, source: EventLog, log: Logger) => ({
        strategy: new ProcessorHostTransport({ worker: { id: instanceId, kind: PROCESSOR_KIND }, store, source, log }),
      }),
    });
    await app.listen();
    return app;
  },
});
