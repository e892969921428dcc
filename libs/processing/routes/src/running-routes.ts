import { Inject, Injectable, Module } from '@nestjs/common';
import { readTwins } from '#devices/registry';
import { EventLog } from '#platform/kafka';
import { Database } from '#platform/postgres';
import { Settings } from '#platform/settings';
import { senderOf } from '#streams/conditions';
import { RouteDriver } from './route-driver.js';

/** This is the driver of routes on Kafka's records and Postgres's twins. */
@Injectable()
export class RunningRoutes extends RouteDriver {
  constructor(database: Database, source: EventLog, @Inject(Settings) limits: Settings) {
    super({ source, limits, twinsOf: (records) => readTwins(database, [...new Set(records.map(senderOf))]) });
  }
}

@Module({ providers: [RunningRoutes] })
export class RunningRoutesModule {}
