import { Module } from '@nestjs/common';
import { runService } from '#platform/service';
import { JobDriver, LogEnds, PortionQueue, PortionWorker, References, SharedBacklogs } from '#processing/jobs';
import { JOB_KIND, RowSink, startWorker, WORKER_PROVIDERS } from '#streams/groups';
import { WebhookGuard, WebhookRelay, WebhookSink } from '#streams/outbox';
import { Streams } from '#streams/streams';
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
  modules: [AggregatorModule],
  start: (context) => startWorker(context, JOB_KIND),
});
