import 'reflect-metadata';
import { randomBytes } from 'node:crypto';
import { inspect } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import type { DynamicModule, INestApplicationContext, NestApplicationOptions, Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { errorText, plural, retry, TidegateError, withinMs } from '#core/base';
import { EventLog, kafkaOptions } from '#platform/kafka';
import { Database, isDatabaseError, startError } from '#platform/postgres';
import { readSettings, required, Settings } from '#platform/settings';
import { Chores } from './chores.js';
import { Drain } from './drain.js';
import { Health } from './health.js';
import { serveHealth } from './health-server.js';
import { Logger } from './logger.js';
import { Metrics } from './metrics.js';

export interface ServiceContext {
  /** The service's modules, joined with a global one that provides settings, logger, database, log, health and metrics. */
  readonly root: DynamicModule;
  readonly nestOptions: Pick<NestApplicationOptions, 'logger' | 'abortOnError'>;
  readonly settings: Settings;
}

interface Service {
  readonly name: string;
  readonly modules: Type[];
  /** Opens its ports, if its modules do not. It resolves once the service does its work. */
  start?(context: ServiceContext): Promise<INestApplicationContext>;
}

/** Together they stay under the 15 s that `tidegate up` and Compose wait before they kill. */
const DRAIN_MS = 4000;
const CLOSE_MS = 8000;

/** Left alone, V8 lets garbage grow to four times the live heap, and takes batches that await a write for long-lived. */
const HEAP_FLAGS = ['--heap-growing-percent=100', '--no-allocation-site-pretenuring'];

class ServiceRoot {}

/** The life of a service's process: check the settings, wait for Postgres and Kafka, run, and stop on a signal. */
export async function runService(service: Service): Promise<void> {
  for (const flag of HEAP_FLAGS) setFlagsFromString(flag);
  let stop = async () => {};
  let stopping: Promise<unknown> | undefined;
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.on(signal, () => void (stopping ??= stop().finally(() => process.exit())));
  }
  process.on('uncaughtException', (error) => fail(service, inspect(error)));
  try {
    stop = await start(service, readSettings());
  } catch (error) {
    fail(
      service,
      error instanceof TidegateError ? `${service.name} cannot start. ${errorText(error)}` : inspect(error),
    );
  }
}

/** It reads the variable itself, since the settings may be what is wrong. */
function fail({ name }: Service, reason: string): never {
  if (process.env.TIDEGATE_LOG_FORMAT !== 'json') console.error(reason);
  else Logger.create(name, { logLevel: 'error', logFormat: 'json' }).error(reason);
  process.exit(1);
}

async function start(service: Service, settings: Settings): Promise<() => Promise<void>> {
  const { name, modules } = service;
  const log = Logger.create(name, settings);
  const url = required(settings, 'databaseUrl');
  const instanceId = `${name}-${process.pid}-${randomBytes(4).toString('hex')}`;
  const eventLog = new EventLog(kafkaOptions(settings), log);
  const open = () => Database.open({ url, poolSize: settings.databasePoolSize, instanceId, log });
  const database = await onceAvailable(open, log);
  await onceAvailable(() => eventLog.ping(), log);

  const drain = new Drain();
  const metrics = new Metrics(name, log);
  const health = new Health(database, eventLog, drain);
  const shared = new Map<symbol | { prototype: unknown }, unknown>([
    [Settings, settings],
    [Logger, log],
    [Database, database],
    [EventLog, eventLog],
    [Health, health],
    [Drain, drain],
    [Chores, new Chores(database, log)],
    [Metrics, metrics],
  ]);
  const providers = [...shared].map(([token, useValue]) => ({ provide: token as symbol, useValue }));
  const root = { module: ServiceRoot, global: true, imports: modules, providers, exports: providers };
  const nestOptions = { logger: log.forNest(), abortOnError: false };
  const app = await (service.start?.({ root, settings, nestOptions }) ??
    NestFactory.createApplicationContext(root, nestOptions));
  database.stayConnected();
  await serveHealth(health, metrics, settings);

  const close = async () => {
    await app.close();
    eventLog.close();
    await database.close();
  };
  return async () => {
    const unfinished = await drain.run(DRAIN_MS);
    if (unfinished > 0) log.warn(`Stopping with ${plural(unfinished, 'request')} unanswered.`);
    if (!(await withinMs(CLOSE_MS, close()))) log.warn('Stopping before everything has closed.');
  };
}

/**
 * Every step of a start that uses Kafka or Postgres goes through this, and must be safe to repeat.
 * It waits out an outage. Any other fault, such as a wrong password, stops the start.
 */
export function onceAvailable<Result>(action: () => Promise<Result>, log: Logger): Promise<Result> {
  return retry(action, {
    signal: new AbortController().signal,
    onFailure(cause, failures) {
      const error = isDatabaseError(cause) ? startError(cause) : cause;
      if (!(error instanceof TidegateError && error.kind === 'unavailable')) throw error;
      if (failures % 15 === 6) log.warn(`Waiting to start. ${errorText(error)}`);
    },
  });
}
