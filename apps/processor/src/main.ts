import { NestFactory } from '@nestjs/core';
import type { AsyncMicroserviceOptions } from '@nestjs/microservices';
import { EventEffectsModule } from '#data/data-sets';
import { PublishEffectsModule } from '#devices/broker';
import { DeviceEffectsModule } from '#devices/commands';
import { DecoderHandler, DecodingModule } from '#devices/decoders';
import { runService } from '#platform/service';
import { AlarmDriver, AlarmEffectsModule, RunningAlarmsModule } from '#processing/alarms';
import { RunningRoutes, RunningRoutesModule } from '#processing/routes';
import {
  ALARMS_KIND,
  CheckpointsModule,
  DECODER_KIND,
  PROCESSOR_KIND,
  ROUTE_KIND,
  withHostOptions,
} from '#streams/groups';
import { TasksModule } from './tasks.controller.js';
import { WorkerTransport } from './worker-transport.js';

await runService({
  name: 'processor',
  modules: [
    TasksModule,
    RunningRoutesModule,
    DecodingModule,
    RunningAlarmsModule,
    AlarmEffectsModule,
    CheckpointsModule,
    EventEffectsModule,
    DeviceEffectsModule,
    PublishEffectsModule,
  ],
  async start({ root, nestOptions }) {
    const transport = withHostOptions(
      PROCESSOR_KIND,
      (options, routes, decoders, alarms) => ({
        strategy: new WorkerTransport({
          ...options,
          drivers: { [ROUTE_KIND]: routes, [DECODER_KIND]: decoders, [ALARMS_KIND]: alarms },
        }),
      }),
      RunningRoutes,
      DecoderHandler,
      AlarmDriver,
    );
    const app = await NestFactory.createMicroservice<AsyncMicroserviceOptions>(root, { ...nestOptions, ...transport });
    await app.listen();
    return app;
  },
});
