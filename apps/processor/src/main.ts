import { Module } from '@nestjs/common';
import { PROCESSOR_KIND } from '#consumer-groups';
import { RunningProcessors } from '#processors';
import { RunningRoutes } from '#routes';
import { runService } from '#runtime';
import { startWorker, WORKER_PROVIDERS } from '#workers';
import { TasksController } from './tasks.controller.js';

@Module({
  controllers: [TasksController],
  providers: [...WORKER_PROVIDERS, RunningProcessors, RunningRoutes],
})
class ProcessorModule {}

await runService({
  name: 'processor',
  module: ProcessorModule,
  entities: [],
  start: (context) => startWorker(context, PROCESSOR_KIND),
});
