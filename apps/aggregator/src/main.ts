import { Module } from '@nestjs/common';
import { JOB_KIND, RowSink } from '#consumer-groups';
import { JobDriver, LogEnds, PortionQueue, PortionWorker, References, SharedBacklogs } from '#jobs';
import { runService } from '#runtime';
import { StreamEntity, Streams } from '#streams';
import { WebhookGuard, WebhookRelay, WebhookSink } from '#webhooks';
import { startWorker, WORKER_PROVIDERS } from '#workers';
import { TasksController } from './tasks.controller.js';

@Module({
  controllers: [TasksController],
  providers: [
    ...WORKER_PROVIDERS,
    JobDriver,
    LogEnds,
    SharedBacklogs,
    PortionQueue,
    PortionWorker,
    References,
    Streams,
    { provide: RowSink, useClass: WebhookSink },
    WebhookRelay,
    WebhookGuard,
  ],
})
class AggregatorModule {}

await runService({
  name: 'aggregator',
  module: AggregatorModule,
  entities: [StreamEntity],
  start: (context) => startWorker(context, JOB_KIND),
});
