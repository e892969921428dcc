import { Module } from '@nestjs/common';
import { runService } from '#platform/service';
import { RunningProcessors } from '#processing/processors';
import { RunningRoutes } from '#processing/routes';
import { PROCESSOR_KIND, startWorker, WORKER_PROVIDERS } from '#streams/groups';
import { TasksController } from './tasks.controller.js';

@Module({
  controllers: [TasksController],
  providers: [...WORKER_PROVIDERS, RunningProcessors, RunningRoutes],
})
class ProcessorModule {}

await runService({
  name: 'processor',
  modules: [ProcessorModule],
  start: (context) => startWorker(context, PROCESSOR_KIND),
});
