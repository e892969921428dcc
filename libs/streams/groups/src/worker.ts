// What makes a service a worker: `processor-host`, on Postgres's leases and Kafka's records.
import type { INestMicroservice } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { AsyncMicroserviceOptions } from '@nestjs/microservices';
import { ProcessorHostTransport } from '#clients/sdk/worker-transport';
import { CommandQueue } from '#devices/commands';
import { EventLog } from '#platform/kafka';
import { Database } from '#platform/postgres';
import { Logger, type ServiceContext } from '#platform/service';
import type { BatchLimits } from '#streams/leases';
import { DefinitionCatalog } from '#data/data-sets';
import { OutboxRelay } from '#streams/outbox';
import { PostgresCheckpointStore } from './checkpoints/postgres-store.js';

/** The service's module must list them. */
export const WORKER_PROVIDERS = [PostgresCheckpointStore, CommandQueue, DefinitionCatalog, OutboxRelay];

/** For a microservice that runs the groups of one kind, through the methods that are marked `@OnTask`. */
export const hostOptions = (kind: string, batches?: BatchLimits): AsyncMicroserviceOptions => ({
  inject: [Database, PostgresCheckpointStore, EventLog, Logger],
  useFactory: ({ instanceId }: Database, store: PostgresCheckpointStore, source: EventLog, log: Logger) => ({
    strategy: new ProcessorHostTransport({ worker: { id: instanceId, kind }, store, source, log, batches }),
  }),
});

/** For a service that does nothing else. */
export async function startWorker({ root, nestOptions }: ServiceContext, kind: string): Promise<INestMicroservice> {
  const app = await NestFactory.createMicroservice<AsyncMicroserviceOptions>(root, {
    ...nestOptions,
    ...hostOptions(kind),
  });
  await app.listen();
  return app;
}
