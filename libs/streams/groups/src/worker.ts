import type { FactoryProvider, OnApplicationBootstrap, OnModuleDestroy, Type } from '@nestjs/common';
import { EventLog } from '#platform/kafka';
import { Database } from '#platform/postgres';
import { Logger } from '#platform/service';
import { EventProcessorHost, type BatchLimits, type HostOptions } from '#streams/leases';
import { PostgresCheckpointStore } from './checkpoints/postgres-store.js';
import { LogEnds } from './lanes/log-ends.js';

/** A factory that is given what a host needs to run the groups of one kind, on Postgres's leases and Kafka's records. */
export const withHostOptions = <Made, More extends unknown[]>(
  kind: string,
  make: (options: Omit<HostOptions, 'handler'>, ...more: More) => Made,
  ...more: { [Index in keyof More]: Type<More[Index]> }
) => ({
  inject: [Database, PostgresCheckpointStore, EventLog, LogEnds, Logger, ...more],
  useFactory: (
    database: Database,
    store: PostgresCheckpointStore,
    source: EventLog,
    ends: LogEnds,
    log: Logger,
    ...given: More
  ) =>
    make(
      { worker: { id: database.instanceId, kind }, store, source, confirm: (stream) => ends.confirm(stream), log },
      ...given,
    ),
});

/** A provider that makes the service a worker for the groups of one kind. Its module imports `CheckpointsModule`. */
export const worker = (
  kind: string,
  Handler: Type<HostOptions['handler']>,
  batches?: BatchLimits,
): FactoryProvider<OnApplicationBootstrap & OnModuleDestroy> => ({
  provide: Symbol(kind),
  ...withHostOptions(
    kind,
    (options, handler) => {
      const host = new EventProcessorHost({ ...options, handler, batches });
      return { onApplicationBootstrap: () => host.start(), onModuleDestroy: () => host.close() };
    },
    Handler,
  ),
});
